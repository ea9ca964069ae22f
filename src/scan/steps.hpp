// The steps that prepare a scan, with their settings checked.
#pragma once

#include <span>
#include <variant>

#include "voxphys/scan.hpp"

namespace voxphys {

/// A Gaussian. Both members count voxels.
struct Smoothing {
  Vector3 sigma;
  Index3 support;
};

/// A change of the voxel size.
struct Regridding {
  /// The new size, in old voxels or in mm.
  Vector3 size;
  bool in_millimetres = false;
  /// The values are labels, however many there are.
  bool of_labels = false;
};

struct Masking {
  Scan over;
  LabelList labels;
  std::optional<std::string> align;
  /// How many steps the scan had behind it when it was given this mask.
  std::size_t earlier_steps = 0;
};

/// The alternatives are in the order in which a command's options apply.
using ScanStep = std::variant<Crop, LabelList, Smoothing, Regridding, Masking, Threshold>;

/// Appends the steps that the options ask for, short of the threshold.
void append_steps(const ScanOptions& options, std::vector<ScanStep>& steps);

/// A few words, such as "smooth 0.8", without a folder.
std::string text_of(const ScanStep& step);

/// A box that leaves the scan is an InputError.
std::unique_ptr<VolumeSource> cropped(std::unique_ptr<VolumeSource> scan, const Crop& box);

/// The new voxel size over the old one.
Vector3 ratio_of(const Regridding& step, const Geometry& old_grid);

/// What the steps make of a scan's grid, calibration and label names, without reading a voxel.
VolumeInfo outcome_of(std::span<const ScanStep> steps, VolumeInfo scan);

}  // namespace voxphys
