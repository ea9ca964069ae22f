// The ends of a vessel, at any angle, whether they are open or capped.
#pragma once

#include "surface/repair.hpp"

namespace voxphys {

struct Opening {
  Vector3 centre;
  /// The outward unit normal of the opening's plane.
  Vector3 normal;
  /// The outward direction of the vessel. It differs from the normal where the cut is oblique.
  Vector3 axis;
  double area;
  /// The rim's distance from the centre, at even angles from the first of across(normal).
  std::vector<double> outline;
  std::vector<std::int32_t> triangles;

  /// The radius of the circle with the area of the vessel's section.
  double radius() const;
  /// A point's radial position: 0 on the axis through the centre, and 1 on the wall.
  double radial_share(const Vector3& point) const;
};

/// A hole that is no opening. It is closed as a part of the wall.
struct Leak {
  Vector3 centre;
  /// Twice its area over its perimeter: a round one's radius.
  double width;
};

struct SurfaceEnds {
  /// The largest comes first.
  std::vector<Opening> openings;
  std::vector<Leak> leaks;
};

/// An opening is a hole or a flat patch with a sharp rim, behind which the wall runs on as a tube.
SurfaceEnds find_openings(const ClosedSurface& surface);

/// The direction near `guess` that lies most nearly in all of these planes, which for the wall of a
/// tube is its axis. Each normal is as long as the square root of its weight.
Vector3 common_direction(std::span<const Vector3> normals, Vector3 guess);

}  // namespace voxphys
