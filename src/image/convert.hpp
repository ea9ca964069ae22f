// Stages that change each voxel, or only the description, and leave the grid alone.
#pragma once

#include <memory>

#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The same voxels under another description of the same shape and type.
std::unique_ptr<VolumeSource> redescribed(std::unique_ptr<VolumeSource> source, VolumeInfo info);

/// Each value mapped, and stored as `type`. For a type of whole numbers it is rounded, and one that
/// does not fit is an InputError.
std::unique_ptr<VolumeSource> converted(std::unique_ptr<VolumeSource> source, VoxelType type,
                                        LinearMap map = {});

/// Each value mapped, as a file's header demands, and stored as the narrower float that holds it.
std::unique_ptr<VolumeSource> rescaled(std::unique_ptr<VolumeSource> source, LinearMap map);

}  // namespace VOXPHYS_INTERNAL voxphys
