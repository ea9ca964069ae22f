// The precision, the time and the memory that a solve on voxels takes.
#pragma once

#include "heat/problem/environment.hpp"
#include "heat/voxel/model.hpp"

namespace voxphys::physics::heat {

/// Returns `wanted`, unless the tolerance or the contrast of the materials needs double precision.
Precision precision_for(const VoxelModel& model, Precision wanted, double tolerance);

struct Effort {
  Precision precision;
  /// The time on one core.
  double seconds_per_node;
  /// The vectors on the device, and what the host holds beside them at its peak.
  double vectors;
  double host_bytes_per_node;
  bool has_coarse_levels;
};

/// Throws a ResourceError if the model will not fit.
Device& open_device_for(const VoxelModel& model, const Effort& effort,
                        const Environment& environment);

}  // namespace voxphys::physics::heat
