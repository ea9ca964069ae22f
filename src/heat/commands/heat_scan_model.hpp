// From a scan and the options of `voxphys heat` to a model, and the device for it.
#pragma once

#include "heat/commands/heat_scan.hpp"
#include "heat/voxel/voxel_solver.hpp"

namespace voxphys {

struct ThermalScan {
  VoxelModel model;
  Geometry geometry;
  /// Those that voxels have, with or without a material.
  std::vector<double> labels;
  /// Those that a mask leaves, or all.
  std::shared_ptr<const Mask> region;
};

/// All of the model but its box, boundaries and sources.
ThermalScan read_thermal_scan(const ScanOptions& scan, const HeatScanOptions& options, JobRun& run);

/// Adds the boundaries and the sources.
void read_conditions(ThermalScan& scan, const ScanOptions& preparation,
                     const HeatScanOptions& options, JobRun& run);

/// In voxels from the scan's lowest corner.
Vector3 voxel_position(const Vector3& point, Coordinates coordinates, const Geometry& geometry);

/// Single, unless the options, the tolerance or the contrast of the materials ask for more.
Precision precision_for(const VoxelModel& model, const HeatScanOptions& options, double tolerance);

struct ThermalEffort {
  Precision precision;
  /// One core's.
  double seconds_per_node;
  /// On the device, and what the host holds beside them at its peak.
  double vectors, host_bytes_per_node;
  bool has_levels;
};

/// Throws a ResourceError if the model will not fit.
Device& open_thermal_device(const VoxelModel& model, const ThermalEffort& effort, JobRun& run);

/// The counts, the voxel size and the materials.
void describe_model(const ThermalScan& scan, std::int64_t dropped_voxels, Precision precision,
                    HeatResult& result);

}  // namespace voxphys
