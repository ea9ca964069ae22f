// A surface of triangles.
#pragma once

#include <limits>

#include "image/vector3.hpp"

namespace voxphys {

using Triangle = std::array<std::int32_t, 3>;

struct Surface {
  std::vector<Vector3> points;
  std::vector<Triangle> triangles;

  std::array<Vector3, 3> corners(const Triangle& triangle) const {
    return {points[triangle[0]], points[triangle[1]], points[triangle[2]]};
  }
  /// The normal by the right-hand rule, as long as the area.
  Vector3 area_vector(const Triangle& triangle) const {
    const auto [a, b, c] = corners(triangle);
    return 0.5 * cross(b - a, c - a);
  }
  /// The unit normal, or zero for a triangle without area.
  Vector3 normal(const Triangle& triangle) const {
    const Vector3 area = area_vector(triangle);
    return length(area) > 0 ? normalised(area) : Vector3{};
  }
  Vector3 centre(const Triangle& triangle) const {
    const auto [a, b, c] = corners(triangle);
    return (1.0 / 3) * (a + b + c);
  }
};

/// The distances at which a ray meets the surface, nearest first. It tries every triangle.
std::vector<double> ray_hits(const Surface& surface, const Vector3& from, const Vector3& way);

/// Twice the volume over the area, which is the radius of a long tube. The surface is closed, and
/// faces outwards.
double mean_radius(const Surface& surface);

/// Two unit vectors at right angles to a third and to each other.
std::array<Vector3, 2> across(const Vector3& axis);

/// Such as "(1.5, -20, 3)".
std::string point_text(const Vector3& point);

/// The bounding box of some points.
struct Bounds {
  static constexpr double kFar = std::numeric_limits<double>::infinity();
  Vector3 low{kFar, kFar, kFar};
  Vector3 high{-kFar, -kFar, -kFar};

  explicit Bounds(std::span<const Vector3> points) {
    for (const Vector3& point : points) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
    }
  }
  Vector3 size() const { return high - low; }
};

}  // namespace voxphys
