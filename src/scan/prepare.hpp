// Turns a scan and its steps into a source of slabs. None of these carries a scanner's log.
#pragma once

#include <memory>

#include "voxphys/monitor.hpp"
#include "voxphys/scan.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The prepared scan, short of the options' threshold.
std::unique_ptr<VolumeSource> prepare_scan(const ScanOptions& options, Monitor& monitor);

/// The same for a job that needs the voxel size: a scan without one is an InputError.
std::unique_ptr<VolumeSource> open_scan(const ScanOptions& options, Monitor& monitor);

/// The same for bone, whose file must give a size that bone can have unless one is given.
std::unique_ptr<VolumeSource> open_bone_scan(const ScanOptions& options, Monitor& monitor);

/// The options' scan with all their steps, the threshold among them. It reads nothing yet.
Scan with_steps(const ScanOptions& options);

}  // namespace VOXPHYS_INTERNAL voxphys
