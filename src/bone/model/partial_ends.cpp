// A saw or a mask cuts through struts, whereas a pore only touches them. So the first sign of a
// partial end is its cut face: bone that appears all at once outside the convex hull of the slices
// before it. Pits and dishes lie inside that hull, and show as a steep rise of the bone's area.
#include "bone/model/partial_ends.hpp"

#include <cmath>

#include "bone/model/outline.hpp"

namespace voxphys::physics::bone {
namespace {

// Areas are shares of the median slice. The limits lie above what flat crops of real bone reach.

/// Within a tenth of the height, a flat end uncovers up to kStrayFace + kNaturalFace * cbrt(depth)
/// of the undersides of struts, or so many rows of voxels if that is more.
constexpr double kStrayFace = 0.02;
constexpr double kNaturalFace = 0.065;
constexpr double kNaturalRows = 2;
/// The bone behind a cut face goes on with at least this share of it, in all but this share of the
/// slices. A flange, an arm or the beams of a lattice do not.
constexpr double kLastingShare = 0.2;
/// A shoulder lies around the end, with its centre within this share of the width.
constexpr double kShoulderOffset = 0.08;

/// In a specimen that is many struts wide, every inner slice spans this share of the outline.
constexpr double kSteadyOutline = 0.8;
/// In a regular lattice only the beams widen the hull, and most slices have the narrowest one.
constexpr double kRegularOutline = 0.98;

/// The rise that any end may have. Segmenting a flat HR-pQCT stack thins its last slice by 5%.
constexpr double kLeastRise = 0.06;
/// Taper may add this rise for each width of depth, as a cone of 26 degrees does, up to a limit.
constexpr double kTaperPerWidth = 2;
constexpr double kGreatestTaperedRise = 0.15;
/// The multiple of the inner slices' scatter that a full end may rise by as well.
constexpr double kScatters = 5.2;
/// A sparser end scatters less, so the limit shrinks with its area down to this share.
constexpr double kLeastBase = 0.5;

/// Once an end is partial, each further slice is trimmed if that gains so much bone.
constexpr double kGainPerSlice = 0.015;

using Series = std::vector<double>;

/// The slices of a box as they follow each other from one of its ends.
struct EndView {
  const Mask& bone;
  Box box;
  int axis;
  Vector3 voxel_size;
  std::vector<Outline> outlines;
  /// As shares of `median_area`, which is in voxels.
  Series areas;
  double median_area;
  bool is_from_top = false;

  std::int64_t height() const { return std::ssize(areas); }
  std::int64_t tenth() const {
    return (height() + kHeightPerTrimmedSlice - 1) / kHeightPerTrimmedSlice;
  }
  void turn_over() {
    std::ranges::reverse(outlines);
    std::ranges::reverse(areas);
    is_from_top = !is_from_top;
  }

  /// What an outline shields from the platen. Walls that lean by up to 45 degrees are no faces.
  Outline shadow_of(const Outline& outline) const {
    const auto margin = [&](int along) {
      return std::max(static_cast<std::int32_t>(std::lround(voxel_size[axis] / voxel_size[along])),
                      1);
    };
    return dilated(convex_hull(outline), margin(span_axis(axis)), margin(row_axis(axis)));
  }

  /// The area of the bone at a depth that lies outside a shadow.
  double area_outside(std::int64_t depth, const Outline& shadow) const {
    Index3 voxel{};
    voxel[axis] = is_from_top ? box.high[axis] - 1 - depth : box.low[axis] + depth;
    double count = 0;
    const auto add = [&](std::int32_t begin, std::int32_t end) {
      for (std::int32_t i = begin; i < end; ++i) {
        voxel[span_axis(axis)] = box.low[span_axis(axis)] + i;
        count += bone.test(voxel[0], voxel[1], voxel[2]) ? 1 : 0;
      }
    };
    for (std::int64_t row = 0; row < std::ssize(shadow); ++row) {
      voxel[row_axis(axis)] = box.low[row_axis(axis)] + row;
      const RowSpan& span = outlines[depth][row];
      add(span.low, std::min(span.high, shadow[row].low));
      if (!shadow[row].empty()) add(std::max(span.low, shadow[row].high), span.high);
    }
    return count / median_area;
  }
};

/// The depth, from `least` on, at which the series has gained most over a cost for each slice.
/// A gain after a pause that is longer than the ramp so far is no part of it.
std::int64_t end_of_ramp(const Series& series, std::int64_t least, std::int64_t end, double cost) {
  std::int64_t best = least;
  for (std::int64_t depth = least + 1; depth < end && depth <= 2 * best; ++depth) {
    if (series[depth] - series[best] > cost * (depth - best)) best = depth;
  }
  return best;
}

/// For each depth up to half the height, the area of the faces that the platen sees and misses.
Series uncovered_faces(const EndView& view) {
  Series faces(view.height() / 2, 0);
  Outline before = view.outlines[0];
  for (std::int64_t depth = 1; depth < std::ssize(faces); ++depth) {
    faces[depth] = faces[depth - 1] + view.area_outside(depth, view.shadow_of(before));
    include(before, view.outlines[depth]);
  }
  return faces;
}

/// The area outside the end's shadow that most slices behind a depth have at least.
double lasting_area(const EndView& view, std::int64_t depth) {
  const Outline shadow = view.shadow_of(view.outlines[0]);
  Series areas(view.height() / 2);
  for (std::int64_t i = 0; i < std::ssize(areas); ++i) {
    areas[i] = view.area_outside(depth + i, shadow);
  }
  std::ranges::sort(areas);
  return areas[static_cast<std::size_t>(kLastingShare * areas.size())];
}

/// Whether the slice at a depth surrounds the end evenly, as it does on a turned part.
bool is_concentric(const EndView& view, std::int64_t depth) {
  const auto [x0, y0] = centroid(convex_hull(view.outlines[0]));
  const Outline behind = convex_hull(view.outlines[depth]);
  const auto [x1, y1] = centroid(behind);
  return std::hypot(x1 - x0, y1 - y0) <= kShoulderOffset * std::sqrt(area_of(behind));
}

/// Whether the hulls of the inner slices are the specimen's outline. With only a few struts they
/// swell and shrink as those come and go, and bone outside the hull of an end is no sign of a cut.
bool has_outline(const EndView& view) {
  const std::int64_t begin = view.height() / 3;
  Series hulls;
  Outline all = view.outlines[begin];
  for (std::int64_t depth = begin; depth < view.height() - view.height() / 5; ++depth) {
    hulls.push_back(area_of(convex_hull(view.outlines[depth])));
    if (depth < view.height() - begin) include(all, view.outlines[depth]);
  }
  const auto [smallest, largest] = std::ranges::minmax(hulls);
  return smallest >= kRegularOutline * median_of(hulls) || smallest >= kSteadyOutline * largest ||
         median_of(hulls) >= kSteadyOutline * area_of(convex_hull(all));
}

/// The number of slices before a step, a bevel or a tilted cut has ended.
std::int64_t cut_depth(const EndView& view) {
  const Series faces = uncovered_faces(view);
  const auto is_natural = [&](std::int64_t depth) {
    const double limit = std::max(kStrayFace + kNaturalFace * std::cbrt(depth),
                                  kNaturalRows / std::sqrt(view.median_area));
    const double face = faces[depth] - faces[std::max<std::int64_t>(depth - view.tenth(), 0)];
    // An end that is denser than the median slice, as in a cortex, has larger faces.
    return face <= limit * std::max(1.0, view.areas[0]);
  };
  std::int64_t first = 1;
  while (first < std::ssize(faces) && is_natural(first)) ++first;
  if (first >= std::ssize(faces)) return 0;
  const std::int64_t depth = end_of_ramp(faces, first, std::ssize(faces), kGainPerSlice);
  const bool is_shoulder =
      first > view.tenth() && faces[view.tenth()] <= kStrayFace && is_concentric(view, depth);
  const bool is_cut = !is_shoulder && view.areas[depth] > view.areas[0] &&
                      lasting_area(view, depth) >= kLastingShare * faces[depth];
  return is_cut && has_outline(view) ? depth : 0;
}

/// The root mean square change of area over a distance, in slices that this end does not reach.
double inner_scatter(const Series& areas, std::int64_t lag) {
  const std::int64_t begin = std::ssize(areas) / 3 + lag;
  const std::int64_t end = std::ssize(areas) - std::ssize(areas) / 5;
  double sum = 0;
  for (std::int64_t i = begin; i < end; ++i) sum += std::pow(areas[i] - areas[i - lag], 2);
  return std::sqrt(sum / std::max<std::int64_t>(end - begin, 1));
}

/// The voxels that change from one slice to the next, in the same slices.
double inner_changes(const EndView& view) {
  const std::int64_t near = view.height() / 3;
  const std::int64_t far = view.height() / 5;
  Box middle = view.box;
  middle.low[view.axis] += view.is_from_top ? far : near;
  middle.high[view.axis] -= (view.is_from_top ? near : far) + 1;
  return 1.0 * count_changes(view.bone, middle, view.axis) / middle.extent(view.axis);
}

/// The number of slices before a pitted or dished end has all its bone.
std::int64_t ragged_depth(const EndView& view) {
  const Series& areas = view.areas;
  const double width = std::sqrt(view.median_area);
  // Less than one row of voxels is the grain of the grid.
  if (areas[0] > 1 - std::max(kLeastRise, 1 / width)) return 0;
  const double changes = inner_changes(view);
  const double strut_thickness = view.median_area / std::max(changes, 1.0);
  const auto length = [&](int along) { return view.voxel_size[along] * view.box.extent(along); };
  const double slope = view.voxel_size[view.axis] /
                       std::sqrt(length(span_axis(view.axis)) * length(row_axis(view.axis)));
  double scatter = 0;
  double cost = kGainPerSlice;
  for (std::int64_t lag = 1; lag <= view.tenth(); ++lag) {
    // Few slices tell the scatter poorly, so it is at least that of a section with so few struts.
    const double expected =
        std::min(1.0 * lag, strut_thickness) / width * std::min(1.0, changes / width);
    scatter = std::max({scatter, expected, inner_scatter(areas, lag)});
    if (lag == 1) cost = std::max(cost, scatter);
    const double taper = kLeastRise + kTaperPerWidth * slope * (lag - 1);
    const double limit = std::min(kGreatestTaperedRise, taper) + kScatters * scatter;
    for (std::int64_t depth = lag; depth <= view.tenth(); ++depth) {
      const auto [before, after] = std::pair(areas[depth - lag], areas[depth]);
      if (after - before > limit * std::clamp((before + after) / 2, kLeastBase, 1.0)) {
        return end_of_ramp(areas, depth, view.height() / 2, cost);
      }
    }
  }
  return 0;
}

std::int64_t partial_depth(const EndView& view) {
  const std::int64_t sparse =
      std::ranges::find_if(view.areas, [](double area) { return area >= kLeastEndShare; }) -
      view.areas.begin();
  // Two slices have no middle to be judged against, and an empty one has no outline.
  if (view.height() <= 2 || view.areas[0] == 0) return sparse;
  const std::int64_t cut = cut_depth(view);
  return std::max(sparse, cut > 0 ? cut : ragged_depth(view));
}

}  // namespace

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::vector<double> slice_areas(const Mask& mask, const Box& box, int axis) {
  const std::vector<std::int64_t> counts = count_slices(mask, axis);
  return {counts.begin() + box.low[axis], counts.begin() + box.high[axis]};
}

Box without_partial_ends(const Mask& bone, const Box& box, int axis, const Vector3& voxel_size) {
  Series areas = slice_areas(bone, box, axis);
  const double median = std::max(1.0, median_of(areas));
  for (double& area : areas) area /= median;
  EndView view{bone, box, axis, voxel_size, slice_outlines(bone, box, axis), areas, median};
  Box full = box;
  full.low[axis] += partial_depth(view);
  view.turn_over();
  full.high[axis] = std::max(full.low[axis], box.high[axis] - partial_depth(view));
  return full;
}

}  // namespace voxphys::physics::bone
