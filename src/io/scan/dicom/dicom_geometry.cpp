#include "io/scan/dicom/dicom_geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "image/vector3.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

using Slices = std::vector<DicomSlice>;

/// The same limit as for any sheared grid.
constexpr double kLargestTiltDegrees = 0.6;

/// How slices follow one another.
struct Stacking {
  Vector3 direction;
  /// In mm, or 0 if it is unknown.
  double step = 0;
  bool positioned = false;
};

Vector3 position_of(const DicomSlice& slice) {
  return slice.frame.position.value_or(Vector3{});
}

/// The last number in a file's name, or 0.
std::int64_t number_in_name(const DicomSlice& slice) {
  const std::string name = slice.file->path.filename().string();
  const std::size_t end = name.find_last_of("0123456789") + 1;
  const std::size_t first =
      std::string_view(name).substr(0, end).find_last_not_of("0123456789") + 1;
  return parse_integer<std::int64_t>(name.substr(first, end - first)).value_or(0);
}

/// Refuses slices that belong to several echoes, time points or, if that counts, acquisitions.
void check_one_volume(const Path& path, const Slices& slices, bool by_acquisition) {
  const auto check = [&](int DicomVolumeKey::* key, const char* volumes) {
    std::set<int> numbers;
    for (const DicomSlice& slice : slices) numbers.insert(slice.frame.volume.*key);
    if (numbers.size() == 1) return;
    refuse(path, "holds {} {} at the same position. Export the one to use on its own",
           numbers.size(), volumes);
  };
  check(&DicomVolumeKey::echo, "echoes");
  check(&DicomVolumeKey::time_point, "time points");
  if (by_acquisition) check(&DicomVolumeKey::acquisition, "acquisitions");
}

/// A file of many frames may give the first one's position alone, and the step to the others.
void spread_frames(const Path& path, Slices& slices, const Vector3& normal) {
  for (auto first = slices.begin(); first != slices.end(); first += first->file->header.shape[2]) {
    const DicomHeader& header = first->file->header;
    const auto last = first + header.shape[2];
    const auto origin = first->frame.position;
    const auto shares = [&](const DicomSlice& slice) { return slice.frame.position == origin; };
    if (last - first == 1 || !origin || !std::all_of(first, last, shares)) continue;
    check_one_volume(path, {first, last}, false);
    for (auto slice = first; slice != last; ++slice) {
      slice->frame.position = *origin + slice->frame_index * header.slice_step * normal;
    }
  }
}

/// Why the positions say nothing of the order, or null if they do.
const char* fault_of_positions(const Slices& slices) {
  const auto all = [&](const auto& test) {
    return std::all_of(slices.begin(), slices.end(), test);
  };
  if (!all([](auto& slice) { return slice.frame.position.has_value(); })) {
    return "The slices have no readable ImagePositionPatient.";
  }
  const Vector3 first = position_of(slices[0]);
  if (all([&](auto& slice) { return position_of(slice) == first; })) {
    return "All slices give the same position.";
  }
  const auto along_z = [&](const DicomSlice& slice) {
    return position_of(slice)[0] == first[0] && position_of(slice)[1] == first[1];
  };
  return slices[0].frame.axes || all(along_z) ? nullptr
                                              : "The slices have positions but no orientation.";
}

/// Sorts by instance numbers or, if those are all the same, by the numbers in the names. Returns
/// their constant difference.
std::int64_t sort_by_number(const Path& path, Slices& slices) {
  if (slices[0].file == slices.back().file) return 1;
  const auto instance = [](const DicomSlice& slice) { return slice.file->header.instance_number; };
  bool numbered = false;
  for (const DicomSlice& slice : slices) {
    numbered = numbered || instance(slice) != instance(slices[0]);
    if (slice.file->header.shape[2] == 1) continue;
    refuse(path, "its files of many frames have no positions to join them by. Name one of them");
  }
  const auto number = [&](const DicomSlice& slice) -> std::int64_t {
    return numbered ? instance(slice) : number_in_name(slice);
  };
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const auto& a, const auto& b) { return number(a) < number(b); });
  std::int64_t step = INT64_MAX;
  for (std::size_t i = 1; i < slices.size(); ++i) {
    step = std::min(step, number(slices[i]) - number(slices[i - 1]));
  }
  for (std::size_t i = 1; i < slices.size(); ++i) {
    const std::int64_t gap = number(slices[i]) - number(slices[i - 1]);
    if (gap != 0 && (gap == step || step == 0)) continue;
    refuse(path, "its slices have no distinct positions, and their numbers {} between {} and {}",
           gap == 0 ? "give no order" : "leave a gap", slices[i - 1].name(), slices[i].name());
  }
  return step;
}

Stacking stack_by_number(const Path& path, Slices& slices, const Vector3& normal, const char* cause,
                         std::vector<std::string>& notes) {
  check_one_volume(path, slices, false);
  const std::int64_t numbering = sort_by_number(path, slices);
  const DicomSlice& first = slices[0];
  const bool one_file = first.file == slices.back().file;
  // Files that give one position may as well be a series in time, whatever step they state.
  const double step = first.frame.position && !one_file ? 0 : first.file->header.slice_step;
  if (step == 0) notes.push_back(fmt::format("{} They are in the order of their numbers.", cause));
  return {normal, std::abs(step) * numbering, one_file && first.frame.position};
}

/// The last decimal place in which the positions differ, in mm, or 0 where it does not stem from
/// rounding: if it is coarser than `coarsest`, or so fine that it rounds too little.
double rounding_of(const Slices& slices, double coarsest) {
  const auto all_multiples = [&](double place) {
    return std::all_of(slices.begin(), slices.end(), [&](const DicomSlice& slice) {
      const Vector3 offset = position_of(slice) - position_of(slices[0]);
      return std::all_of(offset.begin(), offset.end(), [&](double coordinate) {
        return std::abs(std::remainder(coordinate, place)) < 1e-3 * place;
      });
    });
  };
  for (const double place : {1.0, 1e-1, 1e-2, 1e-3, 1e-4}) {
    if (all_multiples(place)) return place <= coarsest ? place : 0;
  }
  return 0;
}

/// Whether the numbers of the sorted slices show that none is missing or repeated.
bool numbered_without_gaps(const Slices& slices) {
  const auto number = [](const DicomSlice& slice) {
    return slice.file->header.shape[2] > 1 ? slice.frame_index : slice.file->header.instance_number;
  };
  const std::int64_t step = number(slices[1]) - number(slices[0]);
  for (std::size_t i = 1; i < slices.size(); ++i) {
    if (number(slices[i]) - number(slices[i - 1]) != step) return false;
  }
  return std::abs(step) == 1;
}

/// Slices at one height, as rounding leaves them, stay in the order of their numbers.
void sort_by_height(Slices& slices, const Vector3& normal) {
  const auto height = [&](const DicomSlice& slice) { return dot(position_of(slice), normal); };
  std::stable_sort(slices.begin(), slices.end(), [](const auto& a, const auto& b) {
    return a.file->header.instance_number < b.file->header.instance_number;
  });
  if (height(slices.back()) < height(slices[0])) std::reverse(slices.begin(), slices.end());
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const auto& a, const auto& b) { return height(a) < height(b); });
}

/// `gaps` are the distances between neighbours.
[[noreturn]] void refuse_gaps(const Path& path, const Slices& slices,
                              const std::vector<double>& gaps) {
  const auto pair = [&](auto gap) {
    const std::size_t i = gap - gaps.begin();
    return fmt::format("{} and {}", slices[i].name(), slices[i + 1].name());
  };
  const auto [narrowest, widest] = std::minmax_element(gaps.begin(), gaps.end());
  if (*narrowest == 0) {
    const auto first = slices.begin() + (narrowest - gaps.begin());
    const auto elsewhere = [&](auto& slice) { return position_of(slice) != position_of(*first); };
    check_one_volume(path, {first, std::find_if(first, slices.end(), elsewhere)}, true);
    refuse(path, "{} lie at the same position. Keep the slices of one volume alone",
           pair(narrowest));
  }
  refuse(path,
         "its slices are unevenly spaced: a gap of {:.6g} mm between {}, against {:.6g} elsewhere. "
         "Add any missing slices, or keep one evenly spaced run",
         *widest, pair(widest), *narrowest);
}

/// The step that the file states with more digits than the positions have, if it lies this near to
/// their mean step, or else 0.
double finer_step(const DicomHeader& header, double mean, double uncertainty, double rounding) {
  for (const double stated : {std::abs(header.slice_step), header.thickness}) {
    const bool finer = std::abs(std::remainder(stated, rounding)) > 1e-3 * rounding;
    if (finer && std::abs(stated - mean) <= uncertainty) return stated;
  }
  return 0;
}

/// The steps between sorted slices, in mm.
struct Steps {
  explicit Steps(const Slices& slices)
      : span(position_of(slices.back()) - position_of(slices[0])),
        count(static_cast<double>(slices.size() - 1)),
        mean(length(span) / count) {
    for (std::size_t i = 1; i < slices.size(); ++i) {
      const Vector3 offset = position_of(slices[i]) - position_of(slices[0]);
      off_line = std::max(off_line, length(offset - i / count * span));
      gaps.push_back(length(position_of(slices[i]) - position_of(slices[i - 1])));
    }
    least = *std::min_element(gaps.begin(), gaps.end());
  }

  /// Positions are decimal text, so each may lie a tenth of a step off its place.
  bool even() const { return off_line < 0.1 * mean; }
  bool equal() const { return off_line <= 1e-6 * mean; }
  bool one_is_long() const {
    return std::count_if(gaps.begin(), gaps.end(), [&](double gap) { return gap > 1.6 * least; }) ==
           1;
  }

  Vector3 span;
  double count;
  double mean;
  double least = 0;
  /// The largest distance of a slice from its place in an even stack.
  double off_line = 0;
  std::vector<double> gaps;
};

Stacking stack_by_position(const Path& path, Slices& slices, const Vector3& normal,
                           std::vector<std::string>& notes) {
  sort_by_height(slices, normal);
  const Steps steps(slices);
  if (!std::isfinite(steps.mean)) refuse(path, "is corrupt: a slice lies at no finite position");
  // Tenths of a mm count as exact, unless they are uneven and no gap could hide a slice.
  const double rounding = rounding_of(slices, !steps.even() && steps.least > 0.15 ? 0.1 : 0.01);
  // Each coordinate of a difference between two positions is off by up to one last place.
  const double error = rounding * (std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]));
  if (rounding == 0 || steps.off_line > 1.001 * error) {
    if (!steps.even()) refuse_gaps(path, slices, steps.gaps);
    return {steps.span, steps.mean, true};
  }
  // These are shares of the step: what is not worth correcting, what may stay uncorrected, and how
  // far a stated step may differ from positions that show no sign of rounding.
  constexpr double kNegligible = 1e-4;
  constexpr double kTolerable = 2e-3;
  constexpr double kUnseen = 0.02;
  double uncertainty = error / steps.count;
  if (steps.equal()) uncertainty = std::min(uncertainty, kUnseen * steps.mean);
  const double stated = finer_step(slices[0].file->header, steps.mean, uncertainty, rounding);
  if (!steps.even()) {
    // One long step among short ones may as well be a slice that was lost before the numbering.
    const bool lost = steps.one_is_long() && stated == 0;
    if (lost || !numbered_without_gaps(slices)) refuse_gaps(path, slices, steps.gaps);
    check_one_volume(path, slices, steps.least == 0);
  }
  const Vector3 direction =
      length(cross(steps.span, normal)) <= 2 * rounding && !steps.equal() ? normal : steps.span;
  if (stated > 0 && uncertainty > kNegligible * steps.mean) return {direction, stated, true};
  if (steps.equal() || uncertainty <= kTolerable * steps.mean) return {direction, steps.mean, true};
  notes.push_back(fmt::format(
      "The positions are rounded to {} mm, so the step is known only as {:.4g} +- {:.1g} mm.",
      rounding, steps.mean, uncertainty));
  return {direction, 0, true};
}

/// Whether a program that stacks by instance numbers, frames or names gets the opposite order.
bool runs_against_files(const Slices& slices) {
  const auto rank = [](const DicomSlice& slice) {
    return std::pair(slice.file->header.instance_number, slice.frame_index);
  };
  const DicomSlice& first = slices[0];
  const DicomSlice& last = slices.back();
  const bool ranked = first.file == last.file || rank(first).first != rank(last).first;
  if (ranked && rank(last) < rank(first)) return true;
  const auto name = [](const DicomSlice& slice) {
    const std::string& text = slice.file->path.native();
    return std::pair<std::size_t, std::string_view>(text.size(), text);
  };
  return first.file != last.file &&
         std::is_sorted(slices.rbegin(), slices.rend(),
                        [&](const auto& a, const auto& b) { return name(a) < name(b); });
}

}  // namespace

void arrange_slices(const Path& path, std::vector<DicomSlice>& slices, VolumeInfo& info) {
  const DicomHeader& header = slices[0].file->header;
  const DicomFrame frame = slices[0].frame;
  const auto [row, column] = frame.axes.value_or(std::array<Vector3, 2>{{{1, 0, 0}, {0, 1, 0}}});
  set_placement(path, info, {}, {row, column, cross(row, column)});
  const Vector3 normal = info.geometry.axes[2];
  info.geometry.shape = {header.shape[0], header.shape[1], std::ssize(slices)};
  spread_frames(path, slices, normal);

  Stacking stacking{normal, header.thickness, frame.position.has_value()};
  if (slices.size() == 1) {
    info.notes.emplace_back("This is one slice. To read a series, name its folder.");
  } else {
    const char* fault = fault_of_positions(slices);
    stacking = fault != nullptr ? stack_by_number(path, slices, normal, fault, info.notes)
                                : stack_by_position(path, slices, normal, info.notes);
    // The geometry of a tilted scan shows the tilt, or its removal, by an oblique normal.
    if (std::abs(header.gantry_tilt) > kLargestTiltDegrees &&
        (fault != nullptr || std::abs(normal[2]) == 1)) {
      refuse(path,
             "its grid is sheared by {:.1f} degrees, by a tilted gantry (GantryDetectorTilt). "
             "Resample it to a rectangular grid",
             std::abs(header.gantry_tilt));
    }
  }
  set_placement(path, info, stacking.positioned ? position_of(slices[0]) : Vector3{},
                {row, column, stacking.direction});
  info.positioned = stacking.positioned;
  info.oriented = frame.axes.has_value();
  info.slices_reversed = runs_against_files(slices);
  set_voxel_size(info, {frame.pixel_width, frame.pixel_height, stacking.step});
  if (frame.pixel_width > 0 && frame.pixel_height > 0) return;
  info.notes.emplace_back(header.imager_spacing ? "The file gives only ImagerPixelSpacing, which "
                                                  "holds at the detector, not in the object."
                                                : "The file has no readable PixelSpacing.");
}

}  // namespace voxphys
