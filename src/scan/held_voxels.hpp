// Scans whose voxels lie in memory.
#pragma once

#include "voxphys/scan.hpp"

namespace VOXPHYS_INTERNAL voxphys {

struct HeldVoxels {
  VolumeInfo info;
  VoxelView view = {};
  std::shared_ptr<const void> owner = nullptr;
  /// The library made this copy, so it has no gaps and nobody changes it.
  bool is_own = false;
  /// The region of `info` comes from a mask, and not only from a field of view.
  bool is_masked = false;
  /// The voxel size was given, or follows from one that a scan of bone can have.
  bool is_size_plausible = false;
};

std::unique_ptr<VolumeSource> open_held(const HeldVoxels& voxels);

/// Reads all of the source. Throws a ResourceError if it does not fit.
HeldVoxels copy_of(VolumeSource& source, Monitor& monitor);

/// `name` is what messages and results call the scan.
Scan scan_of(HeldVoxels voxels, std::string name);

/// The same for a copy that was made from `origin`, whose name and standing it takes over. It keeps
/// no folder and no scanner's log.
Scan copy_as_scan(HeldVoxels copy, const Scan& origin);

/// Null unless the scan is voxels in memory as they stand.
const HeldVoxels* held_voxels(const Scan& scan);

/// What describes other voxels on the scan's grid. It has no view yet, no region and no notes.
HeldVoxels frame_of(const Scan& scan);

}  // namespace VOXPHYS_INTERNAL voxphys
