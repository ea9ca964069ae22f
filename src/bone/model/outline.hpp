// The outlines of a mask's slices, which show where it was cut whatever pores it has.
#pragma once

#include <span>

#include "image/components.hpp"

namespace voxphys::physics::bone {

/// From the first set voxel of a row to past its last, counted from the box's side.
struct RowSpan {
  std::int32_t low = INT32_MAX;
  std::int32_t high = 0;

  bool empty() const { return high <= low; }
  std::int32_t length() const { return empty() ? 0 : high - low; }
  void include(const RowSpan& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// A span for each row of a slice.
using Outline = std::vector<RowSpan>;

/// In a slice across `axis`, the axis along which the rows run, and the one that counts them.
constexpr int span_axis(int axis) {
  return axis == 0 ? 1 : 0;
}
constexpr int row_axis(int axis) {
  return axis == 2 ? 1 : 2;
}

/// The outline of each of the box's slices across `axis`.
std::vector<Outline> slice_outlines(const Mask& mask, const Box& box, int axis);

/// Widens an outline to hold another of as many rows.
void include(Outline& outline, const Outline& other);

/// The voxels whose centres lie in the convex hull of the outline's.
Outline convex_hull(const Outline& outline);

/// The outline grown by so many voxels along its rows and across them. It gains no rows.
Outline dilated(const Outline& outline, std::int32_t along, std::int32_t across);

/// In voxels.
double area_of(const Outline& outline);

/// The mean position along the rows and the mean row of an outline that is not empty.
std::array<double, 2> centroid(const Outline& outline);

/// The number of the box's voxels that differ from the next one along `axis`.
std::int64_t count_changes(const Mask& mask, const Box& box, int axis);

/// The box around the set voxels, of which there must be some.
Box bounding_box(const Mask& mask);

inline bool same(const Box& one, const Box& other) {
  return one.low == other.low && one.high == other.high;
}

/// Clears all voxels outside the box.
void keep_box(Mask& mask, const Box& box);

}  // namespace voxphys::physics::bone
