#include "surface/mask_surface.hpp"

#include <unordered_map>

#include "core/threads.hpp"

namespace voxphys {
namespace {

/// The voxels' faces, on their corners. Corner (i, j, k) is the first of voxel (i, j, k).
class Faces {
 public:
  explicit Faces(const Mask& mask) : shape_(mask.shape()) {
    for (std::int64_t z = 0; z < shape_[2]; ++z) {
      mask.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
        for (int side = 0; side < 6; ++side) {
          Index3 next{x, y, z};
          next[side / 2] += side % 2 == 0 ? -1 : 1;
          if (!mask.has(next)) add({x, y, z}, side / 2, side % 2);
        }
      });
    }
  }

  std::vector<Vector3> corners;
  std::vector<Triangle> triangles;
  /// Along the edges of faces that are not on the box, for each corner. Those of a corner on the
  /// box lie on it too.
  std::vector<std::vector<std::int32_t>> neighbours;

 private:
  void add(Index3 first, int axis, int is_high) {
    first[axis] += is_high;
    std::array<Index3, 4> places{first, first, first, first};
    for (const int i : {1, 2}) ++places[i][(axis + 2 - is_high) % 3];
    for (const int i : {2, 3}) ++places[i][(axis + 1 + is_high) % 3];
    std::array<std::int32_t, 4> quad{};
    for (int i = 0; i < 4; ++i) quad[i] = number(places[i]);
    triangles.push_back({quad[0], quad[1], quad[2]});
    triangles.push_back({quad[0], quad[2], quad[3]});
    if (is_on_box(first, axis)) return;
    for (int i = 0; i < 4; ++i) {
      for (const int j : {(i + 1) % 4, (i + 3) % 4}) {
        const auto leaves_box = [&](int a) {
          return is_on_box(places[i], a) && places[j][a] != places[i][a];
        };
        std::vector<std::int32_t>& known = neighbours[quad[i]];
        if (leaves_box(0) || leaves_box(1) || leaves_box(2) ||
            std::ranges::count(known, quad[j]) > 0)
          continue;
        known.push_back(quad[j]);
      }
    }
  }

  bool is_on_box(const Index3& corner, int axis) const {
    return corner[axis] == 0 || corner[axis] == shape_[axis];
  }

  std::int32_t number(const Index3& corner) {
    const auto [entry, is_new] = numbers_.try_emplace(
        (corner[2] * (shape_[1] + 1) + corner[1]) * (shape_[0] + 1) + corner[0], corners.size());
    if (is_new) {
      corners.push_back({1.0 * corner[0], 1.0 * corner[1], 1.0 * corner[2]});
      neighbours.emplace_back();
    }
    return entry->second;
  }

  Index3 shape_;
  std::unordered_map<std::int64_t, std::int32_t> numbers_;
};

/// Taubin's filter (SIGGRAPH 1995), which smooths without shrinking. No corner leaves the voxels
/// that touch it.
std::vector<Vector3> smoothed(const Faces& faces) {
  constexpr int kRounds = 40;
  constexpr std::array<double, 2> kFactors{0.6, -0.61};
  constexpr double kFarthest = 0.75;
  std::vector<Vector3> points = faces.corners;
  std::vector<Vector3> next = points;
  for (int pass = 0; pass < 2 * kRounds; ++pass) {
    parallel_each(std::ssize(points), [&](std::int64_t i) {
      const std::vector<std::int32_t>& around = faces.neighbours[i];
      Vector3 point = points[i];
      for (const std::int32_t j : around) {
        point = point + kFactors[pass % 2] / around.size() * (points[j] - points[i]);
      }
      for (int axis = 0; axis < 3; ++axis) {
        const double start = faces.corners[i][axis];
        next[i][axis] = std::clamp(point[axis], start - kFarthest, start + kFarthest);
      }
    });
    points.swap(next);
  }
  return points;
}

}  // namespace

Surface surface_of(const Mask& mask, const Geometry& geometry) {
  Faces faces(mask);
  Surface surface{smoothed(faces), std::move(faces.triangles)};
  for (Vector3& point : surface.points) point = geometry.position(point - Vector3{0.5, 0.5, 0.5});
  return surface;
}

}  // namespace voxphys
