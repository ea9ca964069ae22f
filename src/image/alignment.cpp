#include "image/alignment.hpp"

#include <algorithm>
#include <cmath>

#include "image/placement.hpp"
#include "image/vector3.hpp"

namespace voxphys {
namespace {

/// Two centres that are closer than this part of a voxel belong to the same voxel.
constexpr double kSameVoxel = 0.5 - kScancoSlack;
/// Headers round voxel sizes and direction cosines by less than this.
constexpr double kRounding = 1e-3;
/// A box with this part of it in another lies within that.
constexpr double kHeld = 0.99;
constexpr Vector3 kUnitSides{1, 1, 1};

bool is_near_whole(double number) {
  return std::abs(std::remainder(number, 1)) < kScancoSlack;
}

bool same_axes(const std::array<Vector3, 3>& first, const std::array<Vector3, 3>& second) {
  return std::ranges::equal(
      first, second, [](const Vector3& a, const Vector3& b) { return length(a - b) < kRounding; });
}

/// Corner 0 to 7 of the box, in voxel indices. With an inset of 0.5 it is that voxel's centre.
Vector3 corner_of(const Index3& shape, int corner, double inset) {
  Vector3 index{};
  for (int axis = 0; axis < 3; ++axis) {
    index[axis] = ((corner >> axis & 1) != 0 ? shape[axis] - inset : inset) - 0.5;
  }
  return index;
}

bool same_voxel(const Vector3& first, const Vector3& second) {
  return std::ranges::equal(first, second,
                            [](double a, double b) { return std::abs(a - b) < kSameVoxel; });
}

/// The bounds of a grid's box in the voxel indices of `frame`.
struct Extent {
  Extent(const Geometry& grid, const Geometry& frame) {
    for (int corner = 0; corner < 8; ++corner) {
      const Vector3 index = frame.index_of(grid.position(corner_of(grid.shape, corner, 0)));
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], index[axis]);
        high[axis] = std::max(high[axis], index[axis]);
      }
    }
  }

  Vector3 low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector3 high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
};

bool same_box(const Geometry& scan, const Geometry& over) {
  const Extent extent(over, scan);
  return same_voxel(extent.low, corner_of(scan.shape, 0, 0)) &&
         same_voxel(extent.high, corner_of(scan.shape, 7, 0));
}

/// Whether position and index pair the same voxels.
bool same_grid(const Geometry& scan, const Geometry& over) {
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 index = corner_of(scan.shape, corner, 0.5);
    if (!same_voxel(scan.index_of(over.position(index)), index)) return false;
  }
  return scan.shape == over.shape;
}

/// The part of the smaller box that lies in the other.
double overlap_of(const Geometry& scan, const Geometry& over) {
  const Extent extent(over, scan);
  double shared = 1;
  double own = 1;
  for (int axis = 0; axis < 3; ++axis) {
    shared *= std::max(0.0, std::min(extent.high[axis], scan.shape[axis] - 0.5) -
                                std::max(extent.low[axis], -0.5));
    own *= extent.high[axis] - extent.low[axis];
  }
  return shared / std::min<double>(own, scan.voxels());
}

/// Whether the voxels have one size and run along the same lines, in any order and sense.
bool same_lattice(const Geometry& scan, const Geometry& over) {
  for (int axis = 0; axis < 3; ++axis) {
    Vector3 step{};
    step[axis] = 1;
    step = scan.index_of(over.position(step)) - scan.index_of(over.origin);
    const double longest = std::max(std::ranges::max(step), -std::ranges::min(step));
    if (std::abs(longest - 1) > kRounding || length(step) - longest > kRounding * kRounding) {
      return false;
    }
  }
  return true;
}

/// Whether the lowest corner of the box lies `offset` voxels past whole multiples of `sides`.
bool starts_at(const Geometry& grid, const Vector3& sides, double offset) {
  const Extent extent(grid, {.voxel_size = sides});
  return std::ranges::all_of(extent.low, [&](double low) { return is_near_whole(low - offset); });
}

/// How far `other` must move to lie on the grid of `scanco`, or nothing if that is no such grid.
/// A Scanco file has the corner of its first voxel at pos times the voxel size, and ITK puts the
/// centre there. Either way a centre belongs to the voxel whose pos is its floor.
std::optional<Vector3> shift_onto(const VolumeInfo& scanco, const Geometry& other) {
  const Geometry& grid = scanco.geometry;
  const Vector3 sides = grid.sides();
  if (scanco.scanco_origin && same_lattice(grid, other)) {
    Vector3 index = grid.index_of(other.origin);
    for (double& each : index) each = std::floor(each + 0.5 + kScancoSlack);
    return grid.position(index) - other.origin;
  }
  if (!starts_at(other, sides, 0.5)) return std::nullopt;
  // A copy of a Scanco file in another format shows by its place alone.
  Geometry moved = other;
  moved.origin = moved.origin + 0.5 * sides;
  const bool upright =
      same_axes(grid.axes, Geometry{}.axes) || same_axes(other.axes, Geometry{}.axes);
  const bool is_copy =
      same_lattice(grid, other) && starts_at(grid, sides, 0) && (upright || same_box(grid, moved));
  if (scanco.scanco_origin || is_copy) return 0.5 * sides;
  return std::nullopt;
}

/// The grid of `over`, with the two conventions for Scanco's origin made one.
Geometry by_position(const VolumeInfo& scan, const VolumeInfo& over) {
  Geometry grid = over.geometry;
  if (scan.scanco_origin && over.scanco_origin) return grid;
  if (const auto shift = over.scanco_origin ? std::nullopt : shift_onto(scan, over.geometry)) {
    grid.origin = grid.origin + *shift;
  } else if (const auto back =
                 scan.scanco_origin ? std::nullopt : shift_onto(over, scan.geometry)) {
    grid.origin = grid.origin - *back;
  }
  return grid;
}

bool lies_on_faces(const Geometry& scan, const Geometry& over) {
  return same_lattice(scan, over) && std::ranges::any_of(scan.index_of(over.origin), [](double at) {
           return is_near_whole(at + 0.5);
         });
}

/// Whether the header is what ITK or nibabel writes for a bare array.
bool is_blank(const VolumeInfo& file) {
  constexpr std::array<Vector3, 3> kRas{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
  const Geometry& grid = file.geometry;
  return same_sides(grid.sides(), kUnitSides) && grid.origin == Vector3{} &&
         (same_axes(grid.axes, Geometry{}.axes) || same_axes(grid.axes, kRas));
}

/// Whether the point is the centre of a corner voxel other than the first, within `slack` voxels.
bool is_far_corner(const Geometry& grid, const Vector3& point, double slack) {
  const Vector3 index = grid.index_of(point);
  bool at_corner = false;
  for (int corner = 1; corner < 8; ++corner) {
    at_corner = at_corner || length(index - corner_of(grid.shape, corner, 0.5)) < slack;
  }
  return at_corner && length(index) > kSameVoxel + slack;
}

/// Whether the file was at the origin, as a bare array is, and has been flipped since.
bool was_flipped(const VolumeInfo& file) {
  return is_far_corner(file.geometry, {}, kRounding);
}

/// Whether `file` has no axes, and was the grid of `other` before it was flipped or turned.
bool has_lost_axes(const VolumeInfo& file, const VolumeInfo& other) {
  // Writing an AIM moves the origin by about half a voxel along each axis.
  constexpr double kAimRounding = 1;
  const Geometry& grid = file.geometry;
  const Geometry& frame = other.geometry;
  if (file.oriented || !file.positioned || !other.oriented || !other.positioned ||
      !same_sides(frame.sides(), grid.sides()) ||
      !std::ranges::is_permutation(frame.shape, grid.shape)) {
    return false;
  }
  return is_far_corner(frame, grid.origin, kAimRounding) ||
         (frame.shape != grid.shape && length(frame.index_of(grid.origin)) < kAimRounding);
}

/// Whether the files may be a scan without a position and a part of it, or two of its parts.
bool may_be_parts(const VolumeInfo& scan, const VolumeInfo& over) {
  return !scan.oriented && !over.oriented && (scan.positioned || over.positioned);
}

/// Whether cropping or coarsening made both of one such scan, and one holds the other.
bool are_nested_parts(const VolumeInfo& scan, const VolumeInfo& over) {
  const Geometry& frame = scan.geometry;
  const Geometry& grid = over.geometry;
  const auto lie_on = [&](const Vector3& sides) {
    return starts_at(frame, sides, 0.5) && starts_at(grid, sides, 0.5);
  };
  return (lie_on(frame.sides()) || lie_on(grid.sides())) && overlap_of(frame, grid) > kHeld;
}

Alignment by_index(const VolumeInfo& scan, const VolumeInfo& over, AlignBy by) {
  Alignment found{scan.geometry};
  if (scan.geometry.shape != over.geometry.shape) return {{}, Doubt::kOtherShape};
  if (by == AlignBy::kFileOrder && scan.slices_reversed != over.slices_reversed) {
    found.grid.origin = found.grid.position({0, 0, found.grid.shape[2] - 1.0});
    found.grid.axes[2] = -1.0 * found.grid.axes[2];
  }
  return found;
}

/// For files of which one has no position.
Doubt doubt_about_index(const VolumeInfo& scan, const VolumeInfo& over) {
  if (scan.geometry.shape != over.geometry.shape) return Doubt::kOtherShape;
  if (scan.slices_reversed != over.slices_reversed) return Doubt::kSliceOrder;
  const auto states_axes = [](const VolumeInfo& file) { return file.oriented && !is_blank(file); };
  const bool turned = states_axes(scan) && states_axes(over)
                          ? !same_axes(scan.geometry.axes, over.geometry.axes)
                          : was_flipped(scan) || was_flipped(over);
  return turned ? Doubt::kOtherAxes : Doubt::kNone;
}

/// Whether files of one shape have their first voxel in one place. Writing an AIM moves it by up
/// to half a voxel along each axis.
bool start_together(const VolumeInfo& scan, const VolumeInfo& over) {
  const Geometry& first = scan.geometry;
  const Geometry& second = over.geometry;
  for (int axis = 0; axis < 3; ++axis) {
    const double side = std::min(first.sides()[axis], second.sides()[axis]);
    if (std::abs(first.origin[axis] - second.origin[axis]) > (1 - kSameVoxel) * side) return false;
  }
  return first.shape == second.shape;
}

/// For files that have an origin and axes, where `grid` places the overlay.
Doubt doubt_about_position(const VolumeInfo& scan, const VolumeInfo& over, const Geometry& grid) {
  const Geometry& frame = scan.geometry;
  if (same_box(frame, grid)) return Doubt::kNone;
  if (std::ranges::is_permutation(frame.shape, grid.shape)) return Doubt::kOtherPlace;
  // A placeholder counts voxels, which are millimetres only if the other file's voxels are.
  const bool in_one_unit =
      (scan.has_voxel_size() && over.has_voxel_size()) || same_sides(frame.sides(), grid.sides());
  if (!in_one_unit || (is_blank(over) && !over.has_voxel_size())) return Doubt::kNoUnit;
  // An origin of exactly 0 has often been lost, and is believed only if one box holds the other.
  const bool suspect = over.geometry.origin == Vector3{} && !over.scanco_origin;
  if (overlap_of(frame, grid) < (suspect ? kHeld : 0.5)) return Doubt::kLittleOverlap;
  return lies_on_faces(frame, grid) ? Doubt::kHalfVoxel : Doubt::kNone;
}

/// Whether `file` counts its origin in voxels, which says nothing in the millimetres of `other`.
bool counts_in_vain(const VolumeInfo& file, const VolumeInfo& other) {
  return has_origin_in_voxels(file) && other.oriented &&
         !same_sides(other.geometry.sides(), kUnitSides);
}

/// Whether one file's header says nothing of where it lies on the other.
bool lacks_position(const VolumeInfo& scan, const VolumeInfo& over) {
  if (!scan.positioned || !over.positioned) return true;
  if (counts_in_vain(scan, over) || counts_in_vain(over, scan)) return true;
  if (scan.geometry.shape != over.geometry.shape) return false;
  // A real scan may have voxels of 1 mm at the origin, and then so may what lies over it.
  const bool unit_scan = same_sides(scan.geometry.sides(), kUnitSides);
  const bool unit_over = same_sides(over.geometry.sides(), kUnitSides);
  return (is_blank(over) && !(over.has_voxel_size() && unit_scan)) ||
         (is_blank(scan) && !scan.has_voxel_size() && !unit_over);
}

/// For files that may_be_parts().
Alignment as_parts(const VolumeInfo& scan, const VolumeInfo& over) {
  const Geometry& frame = scan.geometry;
  const Geometry& grid = over.geometry;
  const bool in_one_unit = scan.has_voxel_size() == over.has_voxel_size();
  const bool both_placed = scan.positioned && over.positioned;
  if (frame.shape != grid.shape) {
    if (!in_one_unit) return {{}, Doubt::kOneSize};
    if (are_nested_parts(scan, over)) return {grid};
    return {{}, both_placed ? Doubt::kNoAxes : Doubt::kOtherShape};
  }
  if (!both_placed) return {frame, doubt_about_index(scan, over)};
  if (in_one_unit) return {frame, start_together(scan, over) ? Doubt::kNone : Doubt::kNoAxes};
  const bool together = length(frame.origin - grid.origin) < kRounding ||
                        same_voxel(frame.index_of({}), grid.index_of({}));
  return {frame, together ? Doubt::kNone : Doubt::kOneSize};
}

Alignment by_evidence(const VolumeInfo& scan, const VolumeInfo& over) {
  const Geometry& frame = scan.geometry;
  if (may_be_parts(scan, over)) return as_parts(scan, over);
  if (lacks_position(scan, over)) return {frame, doubt_about_index(scan, over)};
  const Geometry grid = by_position(scan, over);
  const bool parallel = same_axes(frame.axes, grid.axes);
  if (!scan.oriented || !over.oriented) {
    const bool may_be_swapped = !parallel && same_box(frame, grid);
    return {frame, start_together(scan, over) && !may_be_swapped ? Doubt::kNone : Doubt::kNoAxes};
  }
  const bool lacks_size = !scan.has_voxel_size() || !over.has_voxel_size();
  if (same_grid(frame, grid) || (lacks_size && parallel && start_together(scan, over))) {
    return {frame};
  }
  if (!frame.voxel_size || !grid.voxel_size) {
    return {{}, frame.shape == grid.shape ? Doubt::kOtherPlace : Doubt::kOtherShape};
  }
  return {grid, doubt_about_position(scan, over, grid)};
}

}  // namespace

bool same_sides(const Vector3& first, const Vector3& second) {
  return std::ranges::is_permutation(
      first, second, [](double a, double b) { return std::abs(a - b) < kRounding * a; });
}

VolumeInfo as_met_by(const VolumeInfo& over, VolumeInfo scan, const std::optional<Vector3>& given) {
  if (!given || !over.has_voxel_size()) return scan;
  const Vector3 sides = over.geometry.sides();
  const bool has_given_size =
      !same_sides(scan.geometry.sides(), sides) && same_sides(*given, sides);
  if (has_given_size || (!scan.has_voxel_size() && may_be_parts(scan, over))) {
    scan.geometry = with_voxel_size(scan, *given);
    scan.placeholder_size = false;
  }
  return scan;
}

Alignment align(const VolumeInfo& scan, const VolumeInfo& over, AlignBy by) {
  if (by == AlignBy::kIndex || by == AlignBy::kFileOrder) return by_index(scan, over, by);
  if (has_lost_axes(scan, over) || has_lost_axes(over, scan)) return {{}, Doubt::kLostAxes};
  if (by == AlignBy::kEvidence) return by_evidence(scan, over);
  if (may_be_parts(scan, over) && !scan.has_voxel_size() && !over.has_voxel_size()) {
    return {over.geometry};
  }
  if (!scan.geometry.voxel_size || !over.geometry.voxel_size) return {{}, Doubt::kNoPosition};
  return {by_position(scan, over)};
}

}  // namespace voxphys
