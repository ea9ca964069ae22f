// Opens a mask, regions or another image that lies over a scan.
#pragma once

#include "voxphys/scan.hpp"

namespace voxphys {

/// The settings that say how a file is read describe only the scan, so a refusal that names one
/// also says how to apply it to this file. `labels` choose among layered segments, and come from
/// the setting `labels_setting`, which is empty if there is none.
std::unique_ptr<VolumeSource> open_overlay(const Scan& over, Monitor& monitor,
                                           const std::vector<std::string>& labels = {},
                                           std::string_view labels_setting = {});

}  // namespace voxphys
