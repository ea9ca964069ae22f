// Where a scan lies while it is prepared.
//
// A part that is cropped from a scan without a position gets an origin, but no axes. That origin is
// measured from the first voxel of the whole scan, and counts voxels until a voxel size is given.
#pragma once

#include "voxphys/volume.hpp"

namespace voxphys {

/// Whether the file has an origin that counts voxels, since it has neither axes nor a voxel size.
bool has_origin_in_voxels(const VolumeInfo& file);

/// The file's grid with a voxel size that the user gives. An origin that counts voxels is scaled.
Geometry with_voxel_size(const VolumeInfo& file, const Vector3& size);

/// Ends a preparation, whose steps take an unknown voxel size for 1. Afterwards `prepared` claims
/// no more of its size and place than follows from `file`, which describes the scan as it was read.
void settle_placement(VolumeInfo& prepared, const VolumeInfo& file);

}  // namespace voxphys
