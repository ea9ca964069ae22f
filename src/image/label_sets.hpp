// Between volumes of any number of labels and masks.
#pragma once

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// The voxels that have one of the labels or, if none is given, that are not 0.
Mask voxels_with(VolumeSource& source, const std::vector<double>& labels, Monitor& monitor);

/// The distinct values of the mask's voxels, in rising order. Throws an InputError that begins with
/// `what` unless they are at most 4096 whole numbers that a float holds.
std::vector<double> labels_within(VolumeSource& source, const Mask& mask, std::string_view what,
                                  Monitor& monitor);

/// The first few, for a message.
std::string listed(const std::vector<double>& labels);

/// Clears what `other`, of the same shape, does not have.
void intersect(Mask& mask, const Mask& other);

/// Clears what `taken`, of the same shape, has.
void subtract(Mask& from, const Mask& taken);

}  // namespace voxphys
