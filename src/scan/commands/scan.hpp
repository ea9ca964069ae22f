// The options that every job on a scan shares: which file, how to prepare it, and what is bone.
#pragma once

#include <memory>

#include "image/mask.hpp"
#include "job/option.hpp"
#include "voxphys/monitor.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

OptionList describe(ReadOptions& options);
OptionList describe(ScanOptions& options);
Option align_option(std::optional<std::string>& member);
/// An option that takes numbers and names. Results show numbers as numbers.
Option labels_option(const char* name, LabelList& member, std::string_view help);

/// What the reader of the scan's file is told.
ReadOptions reading_of(const ScanOptions& options);

/// An option's one positive value for all axes, or its three.
Vector3 per_axis(const std::vector<double>& values, std::string_view flag);
Index3 whole_per_axis(const std::vector<double>& values, std::string_view flag);

/// The prepared scan, short of the threshold. It carries no scanner's log.
std::unique_ptr<VolumeSource> prepare_scan(const ScanOptions& options, Monitor& monitor);

/// The same for a job that needs the voxel size: a scan without one is an InputError.
std::unique_ptr<VolumeSource> open_scan(const ScanOptions& options, Monitor& monitor);

/// The same for bone, whose file must give a size that bone can have unless --voxel-size is given.
std::unique_ptr<VolumeSource> open_bone_scan(const ScanOptions& options, Monitor& monitor);

/// From the scan's stored values to HU or mg HA/ccm, however `unit` spells them. Throws an
/// InputError for another unit, a scan without that calibration, and a segmentation.
LinearMap calibration_to(std::string_view unit, VolumeSource& scan, Monitor& monitor);

struct Segmentation {
  Mask bone;
  /// In stored units; the lower end of a range. Empty for a scan of labels.
  std::optional<double> threshold;
  /// The bone's share of the box, or of the mask if there is one.
  double volume_fraction = 0;
  /// The values of a scan of labels, 0 among them.
  std::vector<double> labels = {};
};

/// Bone is what lies above the threshold, or in its range. Without one the scan must hold labels,
/// and bone is what is not 0.
Segmentation segment(VolumeSource& scan, const ScanOptions& options, Monitor& monitor);

}  // namespace voxphys
