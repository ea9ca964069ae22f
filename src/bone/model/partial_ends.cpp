// A series is the logarithm of an area for each slice, from an end inwards. The end is partial
// where the series rises by more than taper and the scatter of the specimen's middle explain. Bone
// area shows ragged ends. The area of the convex hull hardly scatters, and shows shallow wedges.
#include "bone/model/partial_ends.hpp"

#include <cmath>

#include "bone/model/outline.hpp"
#include "core/threads.hpp"

namespace voxphys::physics::bone {
namespace {

/// A slice with less than this share of the median is partial whatever lies behind it.
constexpr double kLeastShare = 0.1;
/// The rise that any end may have. Segmenting a flat HR-pQCT stack thins its last slice by 5%.
constexpr double kLeastRise = 0.06;
/// Taper may add this rise for each width of depth, as a cone of 26 degrees does, up to a limit.
constexpr double kTaperPerWidth = 2;
constexpr double kGreatestTaperedRise = 0.15;
/// The multiple of the scatter that a tall specimen may rise by. It is doubled at a height of
/// `kFewSlices`, since few slices tell the scatter poorly. Both are fitted to real cubes.
constexpr double kScatters = 2.5;
constexpr double kFewSlices = 20;
/// Once an end is partial, its ramp is followed while it rises by this share of the limit.
constexpr double kFollowedShare = 0.33;
/// A rise counts only if the bone area has this share of it, which a stray strut has not. One that
/// is deeper than a tenth of the height must begin with this share of its slope, unlike a shoulder.
constexpr double kConfirmingShare = 0.5;
/// A rise ends where it has reached this share of its height. Taper may add the rest far behind.
constexpr double kTopShare = 0.8;

/// A body that tapers as a whole grows from its end at no more than this multiple of the rate at
/// which it grows in its middle. A half ellipsoid has 2.
constexpr double kSteepestTaper = 2.5;

using Series = std::vector<double>;

Series logarithms(Series areas) {
  const double least = std::max(1.0, kLeastShare / 2 * median_of(areas));
  for (double& area : areas) area = std::log(std::max(area, least));
  return areas;
}

/// The slices that no end is likely to reach into: all but a fifth on each side.
std::array<std::int64_t, 2> middle_of(std::int64_t height) {
  return {height / 5, height - height / 5};
}

/// For each distance in slices, the scatter to expect of a section with so few struts.
Series strut_scatter(const Mask& mask, const Box& box, int axis, double area) {
  const std::int64_t height = box.extent(axis);
  const auto [begin, end] = middle_of(height);
  Box middle = box;
  middle.low[axis] += begin;
  middle.high[axis] = box.low[axis] + end - 1;
  const double changes = 1.0 * count_changes(mask, middle, axis) / middle.extent(axis);
  const double width = std::sqrt(std::max(area, 1.0));
  const double thickness = area / std::max(changes, 1.0);
  Series scatter(std::max<std::int64_t>(height / 3, 1) + 1);
  for (std::size_t lag = 0; lag < scatter.size(); ++lag) {
    scatter[lag] = std::min(1.0 * lag, thickness) / width * std::min(1.0, changes / width);
  }
  return scatter;
}

/// For each distance in slices, the greatest rise of a full end. `slope` is a slice's thickness
/// over the specimen's width.
Series rise_limits(const Series& series, const Series& least_scatter, double slope) {
  const auto [begin, end] = middle_of(std::ssize(series));
  Series limits(least_scatter.size());
  double scatter = 0;
  for (std::int64_t lag = 1; lag < std::ssize(limits); ++lag) {
    double sum = 0;
    for (std::int64_t i = begin + lag; i < end; ++i) {
      sum += (series[i] - series[i - lag]) * (series[i] - series[i - lag]);
    }
    scatter = std::max({scatter, least_scatter[lag], std::sqrt(sum / (end - begin - lag))});
    limits[lag] = std::min(kGreatestTaperedRise, kLeastRise + kTaperPerWidth * slope * lag) +
                  kScatters * (1 + kFewSlices / series.size()) * scatter;
  }
  return limits;
}

struct Profile {
  Series series;
  Series limits;
};

/// The number of partial slices at the start of a profile. `bone` is the series of bone area.
std::int64_t partial_depth(const Profile& profile, const Series& bone) {
  const Series& series = profile.series;
  const std::int64_t height = std::ssize(series);
  const std::int64_t tenth = (height + kHeightPerTrimmedSlice - 1) / kHeightPerTrimmedSlice;
  const auto first_rise = [&](std::int64_t from, std::int64_t reach, double share) {
    for (std::int64_t lag = 1; lag <= reach; ++lag) {
      const double rise = series[from + lag] - series[from];
      const bool is_ramp = lag <= tenth || (series[from + tenth] - series[from]) * lag >=
                                               kConfirmingShare * rise * tenth;
      if (rise <= share * profile.limits[lag] || !is_ramp) continue;
      std::int64_t top = 1;
      while (series[from + top] - series[from] < kTopShare * rise) ++top;
      if (bone[from + top] - bone[from] >= kConfirmingShare * rise) return std::min(top, tenth);
    }
    return std::int64_t{0};
  };
  std::int64_t depth = 0;
  while (depth < height / 2) {
    const std::int64_t step = first_rise(depth, std::ssize(profile.limits) - 1, 1);
    if (step == 0 && first_rise(depth, std::min(tenth, (depth + 1) / 2), kFollowedShare) == 0)
      break;
    depth += std::max<std::int64_t>(step, 1);
  }
  return depth;
}

Series hull_areas(const std::vector<Outline>& outlines) {
  Series areas(outlines.size());
  parallel_for(std::ssize(areas), [&](std::int64_t i) { areas[i] = hull_area(outlines[i]); });
  return areas;
}

/// For each slice, how much the region covers of the bone's outline a tenth and a fifth of the
/// height further in. All of it counts as `whole`.
Series covered_areas(const std::vector<Outline>& region, const std::vector<Outline>& bone,
                     double whole) {
  const std::int64_t height = std::ssize(bone);
  Series areas(height);
  parallel_for(height, [&](std::int64_t slice) {
    const std::int64_t inward = 2 * slice < height ? 1 : -1;
    const std::int64_t step = inward * std::max<std::int64_t>(height / kHeightPerTrimmedSlice, 1);
    const Outline& further = bone[std::clamp<std::int64_t>(slice + 2 * step, 0, height - 1)];
    double behind = 0;
    double covered = 0;
    for (std::size_t row = 0; row < further.size(); ++row) {
      RowSpan span = bone[slice + step][row];
      span.include(further[row]);
      const RowSpan& mask = region[slice][row];
      behind += span.length();
      covered += RowSpan{std::max(span.low, mask.low), std::min(span.high, mask.high)}.length();
    }
    areas[slice] = behind > 0 ? whole * covered / behind : whole;
  });
  return areas;
}

/// Those of the bone's area, of its hull and, if there is a region, of what that covers.
std::vector<Profile> profiles_of(const Mask& bone, const Series& areas, const Mask* region,
                                 const Box& box, int axis, const Vector3& voxel_size) {
  const auto length = [&](int along) { return voxel_size[along] * box.extent(along); };
  const double slope =
      voxel_size[axis] / std::sqrt(length(span_axis(axis)) * length(row_axis(axis)));
  std::vector<Profile> profiles;
  const auto add = [&](const Series& values, const Series& scatter) {
    const Series series = logarithms(values);
    profiles.push_back({series, rise_limits(series, scatter, slope)});
  };
  const Series scatter = strut_scatter(bone, box, axis, median_of(areas));
  add(areas, scatter);
  const std::vector<Outline> outlines = slice_outlines(bone, box, axis);
  add(hull_areas(outlines), scatter);
  if (region != nullptr) {
    const double area = median_of(slice_areas(*region, box, axis));
    add(covered_areas(slice_outlines(*region, box, axis), outlines, area),
        strut_scatter(*region, box, axis, area));
  }
  return profiles;
}

/// Whether the areas at the start only continue the taper of the slices behind them.
bool continues_taper(const Series& areas) {
  const std::size_t begin = areas.size() / 5;
  const std::size_t end = 3 * areas.size() / 5;
  if (begin == 0) return false;
  const double rate = (areas[end] - areas[begin]) / (end - begin);
  for (std::size_t slice = 0; slice < begin; ++slice) {
    if (areas[slice + 1] - areas[slice] > kSteepestTaper * rate) return false;
  }
  return rate > 0;
}

std::int64_t depth_by(const std::vector<Profile>& profiles, bool tapers) {
  if (profiles.empty()) return 0;
  // A mask has no pores, so where it cuts into the bone it shows best how deep.
  const std::int64_t cut = profiles.size() > 2 ? partial_depth(profiles[2], profiles[2].series) : 0;
  if (cut > 0 || tapers) return cut;
  const Series& bone = profiles[0].series;
  return std::max(partial_depth(profiles[0], bone), partial_depth(profiles[1], bone));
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

Box without_partial_ends(const Mask& bone, const Mask* region, const Box& box, int axis,
                         const Vector3& voxel_size) {
  Series areas = slice_areas(bone, box, axis);
  const double least = std::max(1.0, kLeastShare * median_of(areas));
  // Two slices have no middle to be judged against.
  std::vector<Profile> profiles;
  if (areas.size() > 2) profiles = profiles_of(bone, areas, region, box, axis, voxel_size);
  std::array<std::int64_t, 2> depths{};
  for (std::int64_t& depth : depths) {
    depth = std::ranges::find_if(areas, [&](double area) { return area >= least; }) - areas.begin();
    depth = std::max(depth, depth_by(profiles, depth == 0 && continues_taper(areas)));
    std::ranges::reverse(areas);
    for (Profile& profile : profiles) std::ranges::reverse(profile.series);
  }
  Box full = box;
  full.low[axis] += depths[0];
  full.high[axis] = std::max(full.low[axis], box.high[axis] - depths[1]);
  return full;
}

}  // namespace voxphys::physics::bone
