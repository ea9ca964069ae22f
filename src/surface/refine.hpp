#pragma once

#include "surface/surface.hpp"

namespace voxphys {

/// Halves edges until none is longer than `longest`. The given points come first.
Surface refined(const Surface& surface, double longest);

}  // namespace voxphys
