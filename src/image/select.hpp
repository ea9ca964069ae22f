// Stages that keep a part of a volume: a box, some labels, or what lies in a mask.
#pragma once

#include <memory>

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// The voxels from `begin` up to `end`, which the caller has checked, in their old place. Slices
/// outside are not read.
std::unique_ptr<VolumeSource> cropped(std::unique_ptr<VolumeSource> source, const Index3& begin,
                                      const Index3& end);

/// Values that a file's scaling left just off a whole number, such as 1.99997, become that number.
std::unique_ptr<VolumeSource> with_whole_labels(std::unique_ptr<VolumeSource> source);

/// The same for a mask or regions, where any other fraction and NaN are an InputError that begins
/// with `name`.
std::unique_ptr<VolumeSource> only_whole_labels(std::unique_ptr<VolumeSource> source,
                                                std::string name);

/// What the label 0 becomes when it is kept: the lowest positive number that is none of `labels`.
double stand_in_for_zero(const std::vector<double>& labels);

/// Voxels of any other label become 0. A value that is not whole is an InputError.
std::unique_ptr<VolumeSource> with_labels(std::unique_ptr<VolumeSource> source,
                                          std::vector<double> labels);

/// Those of the labels that no voxel has. Reads no further than it takes to tell.
std::vector<double> absent_labels(VolumeSource& source, std::vector<double> labels,
                                  Monitor& monitor);

/// For each voxel of `to`, the bit of the mask's voxel in which its centre lies. `from` places the
/// mask, outside which all is clear.
Mask transferred(const Mask& mask, const Geometry& from, const Geometry& to);

/// Voxels outside the region become 0, and the volume's `region` is set.
std::unique_ptr<VolumeSource> masked(std::unique_ptr<VolumeSource> source, Mask region);

}  // namespace voxphys
