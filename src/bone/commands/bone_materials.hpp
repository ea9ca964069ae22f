// What is bone, and what each voxel is made of, for each way of giving the material.
#pragma once

#include "bone/commands/bone_model.hpp"

namespace voxphys {

/// Fills in all of `found` but the model's `properties`. The options give the material in one way,
/// and not by a preset.
void read_bone(const ModelOptions& options, ScanModel& found, JobRun& run);

}  // namespace voxphys
