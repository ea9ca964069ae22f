#pragma once

#include <limits>

#include "voxphys/monitor.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// These describe the voxels that are not NaN. Without any, `min` exceeds `max`.
struct Statistics {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  std::int64_t nonzero = 0;
  std::int64_t nans = 0;

  /// The result does not depend on the thread count.
  void add(VoxelType type, std::span<const std::byte> slab);
  void add(const Statistics& other);
};

Statistics measure_volume(VolumeSource& source, Monitor& monitor);

}  // namespace voxphys
