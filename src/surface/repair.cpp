#include "surface/repair.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/union_find.hpp"
#include "surface/edges.hpp"

namespace voxphys {
namespace {

/// For each point on a hole, its neighbours along edges with an odd number of triangles.
using Rims = std::map<std::int32_t, std::set<std::int32_t>>;

Rims rims_of(const Surface& surface) {
  const SurfaceEdges edges(surface);
  Rims rims;
  for (std::int32_t point = 0; point < std::ssize(surface.points); ++point) {
    const auto sides = edges.at(point);
    for (std::size_t first = 0, last = 0; first < sides.size(); first = last) {
      while (last < sides.size() && sides[last].other_end == sides[first].other_end) ++last;
      if ((last - first) % 2 == 1) rims[point].insert(sides[first].other_end);
    }
  }
  return rims;
}

/// Drops triangles that name a point twice, or the points of an earlier one.
void drop_repeats(Surface& surface) {
  std::vector<std::pair<Triangle, std::int32_t>> sorted;
  for (Triangle triangle : surface.triangles) {
    std::ranges::sort(triangle);
    sorted.emplace_back(triangle, sorted.size());
  }
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto& [points, number] = sorted[i];
    if (points[0] == points[1] || points[1] == points[2] ||
        (i > 0 && points == sorted[i - 1].first)) {
      surface.triangles[number][0] = -1;
    }
  }
  std::erase_if(surface.triangles, [](const Triangle& triangle) { return triangle[0] < 0; });
}

/// Joins points on rims that are much closer than the rims' edges are long. Returns whether any
/// were.
bool weld(Surface& surface, const Rims& rims) {
  const double farthest = 1e-4 * length(Bounds(surface.points).size());
  // No plane that people draw lies across this direction.
  const Vector3 slant = normalised({1, 0.7548776, 0.5698403});
  struct End {
    double along, reach;
    std::int32_t point;
    auto operator<=>(const End&) const = default;
  };
  std::vector<End> ends;
  for (const auto& [point, neighbours] : rims) {
    End end{dot(surface.points[point], slant), farthest, point};
    for (const std::int32_t other : neighbours) {
      end.reach = std::min(end.reach, 0.1 * length(surface.points[other] - surface.points[point]));
    }
    ends.push_back(end);
  }
  std::ranges::sort(ends);
  UnionFind sets(surface.points.size());
  bool any = false;
  for (auto a = ends.begin(); a != ends.end(); ++a) {
    for (auto b = a + 1; b != ends.end() && b->along - a->along < a->reach; ++b) {
      const double gap = length(surface.points[a->point] - surface.points[b->point]);
      if (gap >= std::min(a->reach, b->reach)) continue;
      sets.unite(a->point, b->point);
      any = true;
    }
  }
  for (Triangle& triangle : surface.triangles) {
    for (std::int32_t& point : triangle) point = sets.find(point);
  }
  return any;
}

void fill_loop(ClosedSurface& surface, std::span<const std::int32_t> loop) {
  if (loop.size() == 3) {
    surface.triangles.push_back({loop[0], loop[1], loop[2]});
  } else {
    Vector3 sum{};
    double perimeter = 0;
    const auto middle = static_cast<std::int32_t>(surface.points.size());
    for (std::size_t i = 0; i < loop.size(); ++i) {
      const Triangle triangle{loop[i], loop[(i + 1) % loop.size()], middle};
      const Vector3& a = surface.points[triangle[0]];
      const Vector3& b = surface.points[triangle[1]];
      sum = sum + length(b - a) / 2 * (a + b);
      perimeter += length(b - a);
      surface.triangles.push_back(triangle);
    }
    surface.points.push_back(perimeter > 0 ? 1 / perimeter * sum : surface.points[loop[0]]);
  }
  surface.hole_starts.push_back(static_cast<std::int32_t>(surface.triangles.size()));
}

/// Every point has an even number of rim edges, so a walk can end only where it began. Each time
/// that it meets itself, it has gone round a hole.
void fill_holes(ClosedSurface& surface, Rims rims) {
  std::vector<std::int32_t> place(surface.points.size(), -1);
  for (const auto& [start, unused] : rims) {
    std::vector<std::int32_t> walk{start};
    place[start] = 0;
    while (!rims[walk.back()].empty()) {
      const std::int32_t next = *rims[walk.back()].begin();
      rims[walk.back()].erase(next);
      rims[next].erase(walk.back());
      if (place[next] < 0) {
        place[next] = static_cast<std::int32_t>(walk.size());
        walk.push_back(next);
        continue;
      }
      fill_loop(surface, std::span(walk).subspan(place[next]));
      for (; walk.back() != next; walk.pop_back()) place[walk.back()] = -1;
    }
    place[start] = -1;
  }
}

void flip(Triangle& triangle) {
  std::swap(triangle[1], triangle[2]);
}

/// Turns all triangles that hang together with the seed its way, and returns them. It crosses no
/// fold, beyond which a broken surface may have only one side.
std::vector<std::int32_t> turn_alike(Surface& surface, const SurfaceEdges& edges, std::int32_t seed,
                                     std::vector<bool>& seen) {
  constexpr double kFoldCosine = -0.3;
  std::vector<std::int32_t> sheet{seed};
  seen[seed] = true;
  for (std::size_t next = 0; next < sheet.size(); ++next) {
    const Triangle triangle = surface.triangles[sheet[next]];
    const Vector3 normal = surface.normal(triangle);
    for (int i = 0; i < 3; ++i) {
      const auto sides = edges.between(triangle[i], triangle[(i + 1) % 3]);
      const std::int32_t other = sides[sides[0].triangle == sheet[next] ? 1 : 0].triangle;
      if (sides.size() != 2 || seen[other]) continue;
      Triangle turned = surface.triangles[other];
      const auto corner = std::ranges::find(turned, triangle[i]) - turned.begin();
      if (turned[(corner + 1) % 3] == triangle[(i + 1) % 3]) flip(turned);
      if (dot(normal, surface.normal(turned)) < kFoldCosine) continue;
      surface.triangles[other] = turned;
      seen[other] = true;
      sheet.push_back(other);
    }
  }
  return sheet;
}

/// Whether rays from the front of three of the sheet's triangles leave the inside.
bool faces_inwards(const Surface& surface, const std::vector<std::int32_t>& sheet) {
  // An irregular tilt keeps the rays off the edges of a regular mesh.
  constexpr Vector3 kTilt{0.0731, 0.1172, 0.0437};
  int votes = 0;
  for (const std::size_t i : {std::size_t{0}, sheet.size() / 3, 2 * sheet.size() / 3}) {
    const Triangle& triangle = surface.triangles[sheet[i]];
    const auto [a, b, c] = surface.corners(triangle);
    const Vector3 normal = surface.normal(triangle);
    const Vector3 from = 0.3183 * a + 0.3679 * b + 0.3138 * c + 1e-6 * length(b - a) * normal;
    votes += static_cast<int>(ray_hits(surface, from, normal + kTilt).size() % 2);
  }
  return votes >= 2;
}

void turn_outwards(Surface& surface) {
  // Rays try every triangle, so specks of noise keep the sense that they have.
  constexpr std::size_t kMaxSheets = 64;
  const SurfaceEdges edges(surface);
  std::vector<bool> seen(surface.triangles.size());
  std::vector<std::pair<double, std::vector<std::int32_t>>> sheets;
  for (std::int32_t seed = 0; seed < std::ssize(surface.triangles); ++seed) {
    if (seen[seed]) continue;
    auto& [area, sheet] = sheets.emplace_back(0, turn_alike(surface, edges, seed, seen));
    for (const std::int32_t t : sheet) area += length(surface.area_vector(surface.triangles[t]));
  }
  std::ranges::sort(sheets, std::greater{});
  sheets.resize(std::min(sheets.size(), kMaxSheets));
  for (const auto& [area, sheet] : sheets) {
    if (!faces_inwards(surface, sheet)) continue;
    for (const std::int32_t t : sheet) flip(surface.triangles[t]);
  }
}

}  // namespace

ClosedSurface close_surface(Surface surface) {
  drop_repeats(surface);
  Rims rims = rims_of(surface);
  if (weld(surface, rims)) {
    drop_repeats(surface);
    rims = rims_of(surface);
  }
  ClosedSurface closed{std::move(surface)};
  closed.given_points = static_cast<std::int32_t>(closed.points.size());
  closed.hole_starts.push_back(static_cast<std::int32_t>(closed.triangles.size()));
  fill_holes(closed, std::move(rims));
  turn_outwards(closed);
  return closed;
}

}  // namespace voxphys
