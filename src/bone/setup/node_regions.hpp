// From the user's own supports and loads to the nodes of a model that they act on.
#pragma once

#include "bone/elastic/supports.hpp"
#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

/// What results and messages call them. Parsing the text gives the same support or load.
std::string text_of(const BoneSupport& support);
std::string text_of(const BoneLoad& load);

/// Both throw an InputError for a region that leaves the scan or has no bone.
Support place_on(const ScanModel& scan, const BoneSupport& support, Monitor& monitor);
Support place_on(const ScanModel& scan, const BoneLoad& load, Monitor& monitor);

}  // namespace voxphys::physics::bone
