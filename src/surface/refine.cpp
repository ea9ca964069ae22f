#include "surface/refine.hpp"

#include <algorithm>
#include <unordered_map>

namespace voxphys {

Surface refined(const Surface& surface, double longest) {
  Surface fine{surface.points, {}};
  // Whether an edge is halved depends on the edge alone, so neighbours agree.
  std::unordered_map<std::int64_t, std::int32_t> middles;
  std::vector<Triangle> waiting;
  for (const Triangle& given : surface.triangles) {
    waiting.push_back(given);
    while (!waiting.empty()) {
      const Triangle triangle = waiting.back();
      waiting.pop_back();
      const auto [a, b, c] = fine.corners(triangle);
      const Vector3 sides{length(b - a), length(c - b), length(a - c)};
      const auto i = std::ranges::max_element(sides) - sides.begin();
      if (sides[i] <= longest) {
        fine.triangles.push_back(triangle);
        continue;
      }
      const std::int32_t from = triangle[i];
      const std::int32_t to = triangle[(i + 1) % 3];
      const auto [middle, is_new] = middles.try_emplace(
          std::int64_t{std::min(from, to)} << 32 | std::max(from, to), fine.points.size());
      if (is_new) fine.points.push_back(0.5 * (fine.points[from] + fine.points[to]));
      waiting.push_back({from, middle->second, triangle[(i + 2) % 3]});
      waiting.push_back({middle->second, to, triangle[(i + 2) % 3]});
    }
  }
  return fine;
}

}  // namespace voxphys
