// Scanco's calibration, and the processing log in which an AIM keeps it.
#pragma once

#include <string>
#include <string_view>

#include "voxphys/volume.hpp"

namespace voxphys {

/// Each is 0 where the file has none.
struct ScancoConstants {
  /// Stored units per 1/cm.
  double mu_scaling = 0;
  /// From 1/cm to the density unit, which is mg HA/ccm unless it is named.
  double density_slope = 0;
  double density_intercept = 0;
  std::string density_unit = {};
  /// The linear attenuation coefficient of water, in 1/cm.
  double mu_water = 0;
};

/// Leaves out what is missing or a placeholder.
Calibration calibration_of(const ScancoConstants& constants);

/// Where a key repeats, its last value holds.
ScancoConstants read_scanco_log(std::string_view log);

/// The volume's `scanner_log`, if it has one, and then a step that gives only its calibration.
std::string write_scanco_log(const VolumeInfo& info);

}  // namespace voxphys
