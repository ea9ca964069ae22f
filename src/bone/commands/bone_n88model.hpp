// A model that comes whole, with its materials and constraints, from FAIM.
#pragma once

#include "bone/commands/bone_model.hpp"

namespace voxphys {

bool is_n88model(const std::string& path);

/// Throws an InputError for an option that would change the model.
ScanModel read_n88model(const ModelOptions& options, JobRun& run);

}  // namespace voxphys
