// Which voxels of a scan are pores.
#pragma once

#include "scan/commands/scan.hpp"

namespace voxphys {

struct ScanPores {
  Mask pores;
  /// The voxels of the box, or of the mask if there is one.
  std::int64_t specimen_voxels;
};

/// The voxels that have the label. A threshold makes the label 1 above it, and 0 elsewhere.
ScanPores read_pores(VolumeSource& scan, const ScanOptions& options, std::int64_t label,
                     Monitor& monitor);

}  // namespace voxphys
