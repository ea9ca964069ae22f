#include "image/placement.hpp"

namespace voxphys {

bool has_origin_in_voxels(const VolumeInfo& file) {
  return file.positioned && !file.oriented && !file.has_voxel_size();
}

Geometry with_voxel_size(const VolumeInfo& file, const Vector3& size) {
  Geometry grid = file.geometry;
  grid.voxel_size = size;
  if (has_origin_in_voxels(file)) {
    for (int axis = 0; axis < 3; ++axis) grid.origin[axis] *= size[axis];
  }
  return grid;
}

void settle_placement(VolumeInfo& prepared, const VolumeInfo& file) {
  Geometry& grid = prepared.geometry;
  if (prepared.has_voxel_size()) {
    prepared.positioned = prepared.positioned || grid.origin != Vector3{};
  } else {
    // No file can say that its voxels are larger than those which its origin counts. Nor can an
    // origin in millimetres move by voxels of an unknown size.
    if (grid.sides() != file.geometry.sides() || (file.oriented && !file.geometry.voxel_size)) {
      prepared.positioned = file.positioned && file.oriented;
      grid.origin = prepared.positioned ? file.geometry.origin : Vector3{};
    }
    grid.voxel_size = file.geometry.voxel_size;
  }
}

}  // namespace voxphys
