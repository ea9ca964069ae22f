// Where a boundary condition acts, and on how much area.
#pragma once

#include "image/mask.hpp"

namespace voxphys::physics::heat {

/// Face 2 a of a voxel or a box looks down the axis a, and face 2 a + 1 up.
constexpr unsigned kAllFaces = 0b111111;

/// Each returns the bit of one face in a set of faces.
constexpr unsigned lower_face(int axis) {
  return 1U << 2 * axis;
}
constexpr unsigned upper_face(int axis) {
  return 2U << 2 * axis;
}

struct HeatSite {
  enum Kind {
    /// The `box_faces` of the scan.
    kBoxFaces,
    /// Faces towards empty voxels of the scan, other than those of `beyond`.
    kExposed,
    /// Faces towards the voxels of `beyond`.
    kTowards,
    /// Whole voxels.
    kVoxels,
  };

  Kind kind;
  unsigned box_faces = 0;
  /// Unless it is null, only these voxels of the body count.
  std::shared_ptr<const Mask> own = {};
  std::shared_ptr<const Mask> beyond = {};

  /// Returns a bit for each face of a voxel of the body that belongs to the site.
  unsigned faces_of(const Mask& body, const Index3& voxel) const;
};

/// The share of an exposed face's area that the smooth surface has there. Summing the faces of a
/// staircase would give a ball half as much area again. Flat faces with sharp edges keep all.
double smooth_share(const Mask& body, const Vector3& sides, const Index3& voxel, int face);

}  // namespace voxphys::physics::heat
