// What is bone, and what each voxel is made of, for each way of giving the material.
#pragma once

#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

/// In MPa. An image with a greater modulus is in Pa, even if it has a rigid part.
constexpr double kGreatestImageModulus = 1e9;

/// Fills in all of `found` but the model's `properties`. The options give the material in one way,
/// and not by a preset.
void read_bone(const ModelOptions& options, ScanModel& found, const Context& context);

}  // namespace voxphys::physics::bone
