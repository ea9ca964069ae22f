#pragma once

#include "image/surface.hpp"

namespace voxphys {

/// The same shape in smaller triangles. The given points come first.
struct RefinedSurface : Surface {
  /// The given triangle that each lies in.
  std::vector<std::int32_t> parents;
};

/// Halves edges until none is longer than `longest`.
RefinedSurface refined(const Surface& surface, double longest);

}  // namespace voxphys
