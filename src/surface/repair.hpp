// From triangles as files hold them to a surface that has an inside.
#pragma once

#include "surface/surface.hpp"

namespace voxphys {

/// Every edge has an even number of triangles, so a ray's crossings tell inside from outside,
/// whatever folds or overlaps there are. Triangles face outwards.
struct ClosedSurface : Surface {
  /// The given points and triangles come first. The rest fill holes.
  std::int32_t given_points = 0;
  /// Where each hole's triangles start, and at last where they end.
  std::vector<std::int32_t> hole_starts;

  std::int32_t given_triangles() const { return hole_starts.front(); }
  int holes() const { return static_cast<int>(hole_starts.size()) - 1; }
};

/// Joins points that nearly coincide, drops repeated triangles, fills each hole with a fan, and
/// turns triangles outwards.
ClosedSurface close_surface(Surface surface);

}  // namespace voxphys
