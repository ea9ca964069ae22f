// What the choice of a specimen needs to know of the scan that its model was made from.
#pragma once

#include "bone/model/specimen.hpp"
#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

/// Decides what is soft fill, and takes it out of the failure criterion and the volume fraction.
/// `axis` is that between flat platens, if the model has such.
void settle_fill(ScanModel& scan, std::optional<int> axis, Monitor& monitor);

/// The voxels that are no soft fill, if the model has any.
std::optional<Mask> find_stiff(const ScanModel& scan, Monitor& monitor);

/// It refers to all three arguments. Its crops count the voxels of the user's file.
Surroundings surroundings_of(const ScanModel& scan, const std::optional<Mask>& stiff,
                             Monitor& monitor);

}  // namespace voxphys::physics::bone
