// Stages that make each voxel from its neighbours, one axis at a time. Only the slices within
// reach are in memory.
#pragma once

#include <memory>

#include "voxphys/volume.hpp"

namespace voxphys {

/// The most voxels that resampling or a phantom may make, which is a large detector's whole scan.
constexpr double kMaxNewVoxels = 4096.0 * 4096 * 4096;

/// A Gaussian of `sigma` voxels, cut off after `support` voxels and normalised, in float32. Past
/// the box, its outermost voxels repeat.
std::unique_ptr<VolumeSource> smoothed(std::unique_ptr<VolumeSource> source, const Vector3& sigma,
                                       const Index3& support);

/// On voxels `ratio` times as large, in float32. The box keeps its first corner, and loses what
/// fills no whole new voxel. Larger voxels get the mean of what they cover; smaller ones are
/// interpolated linearly.
std::unique_ptr<VolumeSource> resampled(std::unique_ptr<VolumeSource> source, const Vector3& ratio);

/// The same for labels, in their own type: a voxel is 0 where most of the weight is 0, and else has
/// the heaviest other label. At a tie with 0 the first voxel decides, which keeps the volume.
std::unique_ptr<VolumeSource> resampled_labels(std::unique_ptr<VolumeSource> source,
                                               const Vector3& ratio);

}  // namespace voxphys
