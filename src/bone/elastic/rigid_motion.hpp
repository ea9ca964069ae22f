// The motion that supports leave free, which has no strain and no one right value.
#pragma once

#include "bone/elastic/analysis.hpp"

namespace voxphys::physics::bone {

/// Six numbers: a shift along x, y and z, and a spin about them.
using RigidMotion = std::array<double, 6>;

/// What each of the six motions does to one direction of a point.
RigidMotion rigid_row(const Vector3& point, int axis);

/// Collects the directions that are held on one body.
class Restraint {
 public:
  void hold(const Vector3& point, int axis);
  /// An orthonormal basis of the motions that move no held direction.
  std::vector<RigidMotion> free_motions() const;

  std::span<double> sums() { return sums_; }

 private:
  std::array<double, 36> sums_{};
};

/// From a node or a voxel's centre to a point near the unit ball, which suits the sums.
Vector3 body_point(const Box& box, const Vector3& voxel_size, const Vector3& position);

/// The displacement along x, y and z of each cell at `factor` times the last load, less the motion
/// that `load` leaves each body free to make.
std::array<Array<float>, 3> settled_displacements(Analysis& analysis, const LoadCase& load,
                                                  double factor);

}  // namespace voxphys::physics::bone
