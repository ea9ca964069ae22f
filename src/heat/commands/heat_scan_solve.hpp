// The two kinds of `voxphys heat SCAN`. Both end with finish_heat().
#pragma once

#include "heat/commands/heat_scan_model.hpp"
#include "job/field_files.hpp"
#include "report/miniature.hpp"

namespace voxphys {

/// Steady, or through time.
HeatResult solve_temperatures(ThermalScan& scan, const HeatScanOptions& options,
                              const HeatSettings& settings, JobRun& run);

HeatResult solve_effective(ThermalScan& scan, const HeatScanOptions& options,
                           const HeatSettings& settings, JobRun& run);

/// Of a value for each cell. All ranks call it, and only the first gets it.
std::optional<Miniature> thermal_miniature(const ThermalScan& scan, const VoxelMesh& mesh,
                                           const Array<float>& values, ColourScale scale);

}  // namespace voxphys
