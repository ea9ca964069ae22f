// Tells a full end from one that was cut askew or raggedly. docs/bone.md gives the rule.
#pragma once

#include "image/components.hpp"

namespace voxphys::physics::bone {

/// Partial slices are trimmed if they make up no more than one part in so many of the height.
constexpr std::int64_t kHeightPerTrimmedSlice = 10;
/// An end with less than this share of the median slice is partial whatever lies behind it.
constexpr double kLeastEndShare = 0.1;

/// The box without the partial slices at its two ends along `axis`. Its height there may be 0.
/// The new ends may be partial in turn, so callers ask again until nothing changes.
/// `bone` has no voxel outside the box.
Box without_partial_ends(const Mask& bone, const Box& box, int axis, const Vector3& voxel_size);

/// The middle one of the values.
double median_of(std::vector<double> values);

/// The number of set voxels in each of the box's slices.
std::vector<double> slice_areas(const Mask& mask, const Box& box, int axis);

}  // namespace voxphys::physics::bone
