// voxphys heat SCAN
#pragma once

#include "heat/commands/heat_result.hpp"
#include "heat/commands/heat_settings.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {

/// How a position is given.
enum class Coordinates { kBox, kVoxel, kLps, kRas };

struct HeatScanOptions {
  std::optional<std::string> materials;
  std::vector<std::string> material;
  std::optional<double> conductivity, density, specific_heat, perfusion;
  std::optional<double> blood_temperature, blood_density, blood_specific_heat;

  std::optional<double> duration, initial;
  std::vector<std::string> boundary, source;
  std::optional<Scan> source_image;
  std::optional<std::string> courses;
  Coordinates coordinates = Coordinates::kBox;
  double lesion_dose = 240;

  std::vector<std::string> effective;
  Precision precision = Precision::kSingle;
  std::vector<std::string> fields{"temperature", "dose"};
  std::string field_format = "nii.gz";

  bool wants(std::string_view field) const;
};

OptionList describe(HeatScanOptions& options);

HeatResult heat_scan(const ScanOptions& scan, const HeatScanOptions& options,
                     const HeatSettings& settings, JobRun& run);

}  // namespace voxphys
