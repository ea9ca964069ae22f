// Masks and labels that lie over a scan, whatever their box, orientation and voxel size.
#pragma once

#include "jobs/scan.hpp"

namespace voxphys {

/// The two grids in one frame, that of the scan's own header.
struct Overlay {
  Geometry over;
  Geometry scan;
};

/// `file` describes the scan as it was read, `prepared` is its grid now, and `over` describes the
/// file at `path`. Without positions the two files must have one shape, or it is an InputError.
Overlay overlay(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
                const VolumeInfo& over, const std::string& path);

/// The labels at `path` on the prepared scan's grid. `copies` processes share the machine.
std::unique_ptr<VolumeSource> open_labels(const std::string& path, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor);

/// The same for values that are no labels, which a coarser grid averages.
std::unique_ptr<VolumeSource> open_values(const std::string& path, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor);

/// Naming its labels makes a scan with many of them change its grid by majority, not by the mean.
ScanOptions with_labels_named(ScanOptions options, Monitor& monitor);

}  // namespace voxphys
