// Masks and labels that lie over a scan, whatever their box, orientation and voxel size.
#pragma once

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

struct Masking;

/// The values of ScanOptions::align, in the order of AlignBy.
inline constexpr std::array kAlignments{"position", "index", "file-order"};

/// The two grids in one frame, that of the scan's own header.
struct Overlay {
  Geometry over;
  Geometry scan;
};

/// `file` describes the scan as it was read, `prepared` is its grid now, and `over` describes the
/// file at `path`. Of the options, only the voxel size and `align` count. Files that leave a doubt
/// which `align` does not settle are an InputError.
Overlay overlay(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
                const VolumeInfo& over, const std::string& path);

struct MaskOnGrid {
  Mask region;
  /// The centres of the mask's voxels are not those of the scan's.
  bool lies_between = false;
};

/// The voxels of the grid `prepared` that a step of the recipe keeps. `file` describes its source.
MaskOnGrid read_mask(const Masking& step, const ScanRecipe& recipe, const VolumeInfo& file,
                     const Geometry& prepared, Monitor& monitor);

/// The labels of `over` on the prepared scan's grid. `copies` processes share the machine.
std::unique_ptr<VolumeSource> open_labels(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor);

/// The same for values that are no labels, which a coarser grid averages.
std::unique_ptr<VolumeSource> open_values(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor);

/// Prepares a scan whose labels choose materials. Naming its labels makes a scan with many of them
/// change its grid by majority, not by the mean.
ScanOptions with_labels_named(ScanOptions options, Monitor& monitor);

}  // namespace voxphys
