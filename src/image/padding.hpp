// Voxels outside a scanner's field of view, which hold a mark in place of a measurement.
#pragma once

#include <functional>
#include <memory>

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

using Stage = std::function<std::unique_ptr<VolumeSource>(std::unique_ptr<VolumeSource>)>;

/// The voxels that are no padding. Empty if all are.
std::optional<Mask> field_of_view(VolumeSource& source, Monitor& monitor);

/// Applies a linear filter to the voxels in `view` alone, by normalised convolution (Knutsson and
/// Westin, CVPR 1993). Voxels outside `new_view`, which is on the filter's grid, are padding.
std::unique_ptr<VolumeSource> filtered_within(std::unique_ptr<VolumeSource> source,
                                              const Mask& view, const Stage& filter, Mask new_view);

}  // namespace voxphys
