// The texts of the user's own supports and loads, such as "z=0 x=10:20 ux=0 uy=0 uz=-10um".
#pragma once

#include "bone/commands/bone_model.hpp"
#include "bone/elastic/supports.hpp"

namespace voxphys {

/// Both throw an InputError for bad text, and for a region that has no bone.
Support read_support(const std::string& text, const ScanModel& scan, Monitor& monitor);
Support read_load(const std::string& text, const ScanModel& scan, Monitor& monitor);

}  // namespace voxphys
