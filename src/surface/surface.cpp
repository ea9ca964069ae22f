#include "surface/surface.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace voxphys {

std::vector<double> ray_hits(const Surface& surface, const Vector3& from, const Vector3& way) {
  constexpr double kSlack = 1e-12;
  std::vector<double> hits;
  for (const Triangle& triangle : surface.triangles) {
    // Cramer's rule on from + t way = a + u (b - a) + v (c - a).
    const auto [a, b, c] = surface.corners(triangle);
    const Vector3 side = cross(way, c - a);
    const double determinant = dot(b - a, side);
    const double u = dot(from - a, side) / determinant;
    if (!(u >= -kSlack && u <= 1 + kSlack)) continue;
    const Vector3 other_side = cross(from - a, b - a);
    const double v = dot(way, other_side) / determinant;
    const double t = dot(c - a, other_side) / determinant;
    if (v >= -kSlack && u + v <= 1 + kSlack && t > 0) hits.push_back(t);
  }
  std::ranges::sort(hits);
  return hits;
}

double mean_radius(const Surface& surface) {
  double volume = 0;
  double area = 0;
  for (const Triangle& triangle : surface.triangles) {
    const Vector3 vector = surface.area_vector(triangle);
    volume += dot(vector, surface.points[triangle[0]] - surface.points[0]) / 3;
    area += length(vector);
  }
  return area > 0 ? 2 * std::abs(volume) / area : 0;
}

std::array<Vector3, 2> across(const Vector3& axis) {
  const Vector3 aside = std::abs(axis[0]) < 0.7 ? Vector3{1, 0, 0} : Vector3{0, 1, 0};
  const Vector3 first = normalised(cross(aside, axis));
  return {first, cross(axis, first)};
}

std::string point_text(const Vector3& point) {
  // To a micrometre, if the unit is the millimetre.
  const auto rounded = [&](int axis) { return std::round(point[axis] * 1e3) / 1e3 + 0.0; };
  return fmt::format("({:.5g}, {:.5g}, {:.5g})", rounded(0), rounded(1), rounded(2));
}

}  // namespace voxphys
