#include "surface/edges.hpp"

#include <algorithm>
#include <numeric>

#include "core/threads.hpp"

namespace voxphys {

SurfaceEdges::SurfaceEdges(const Surface& surface)
    : starts_(surface.points.size() + 1), sides_(6 * surface.triangles.size()) {
  for (const Triangle& triangle : surface.triangles) {
    for (const std::int32_t point : triangle) starts_[point] += 2;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::int32_t t = 0; t < std::ssize(surface.triangles); ++t) {
    const Triangle& triangle = surface.triangles[t];
    for (int i = 0; i < 3; ++i) {
      for (const int step : {1, 2}) sides_[--starts_[triangle[i]]] = {triangle[(i + step) % 3], t};
    }
  }
  parallel_each(std::ssize(surface.points), [&](std::int64_t point) {
    std::sort(sides_.begin() + starts_[point], sides_.begin() + starts_[point + 1],
              [](const Side& a, const Side& b) {
                return std::tie(a.other_end, a.triangle) < std::tie(b.other_end, b.triangle);
              });
  });
}

std::span<const SurfaceEdges::Side> SurfaceEdges::between(std::int32_t point,
                                                          std::int32_t other_end) const {
  const std::span<const Side> sides = at(point);
  const auto [first, last] =
      std::equal_range(sides.begin(), sides.end(), Side{other_end, 0},
                       [](const Side& a, const Side& b) { return a.other_end < b.other_end; });
  return {first, last};
}

}  // namespace voxphys
