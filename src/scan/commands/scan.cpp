#include "scan/commands/scan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/filter.hpp"
#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/mask_source.hpp"
#include "image/padding.hpp"
#include "image/select.hpp"
#include "io/file/bytes.hpp"
#include "io/scan/formats.hpp"
#include "scan/commands/scan_overlay.hpp"

namespace voxphys {
namespace {

using Source = std::unique_ptr<VolumeSource>;

Source amended(Source scan, const std::function<void(VolumeInfo&)>& amend) {
  VolumeInfo info = scan->info();
  amend(info);
  return redescribed(std::move(scan), std::move(info));
}

Source noted(Source scan, const std::string& note) {
  return amended(std::move(scan), [&](VolumeInfo& info) { info.notes.push_back(note); });
}

void require_voxel_size(const VolumeInfo& info, const ScanOptions& options) {
  if (info.has_voxel_size()) return;
  refuse(options.scan.name(), "has no voxel size. {}{}Give --voxel-size in mm",
         fmt::join(info.notes, " "), info.notes.empty() ? "" : " ");
}

Source crop(Source scan, const Crop& box) {
  const Index3 shape = scan->info().geometry.shape;
  Index3 begin{};
  Index3 end{};
  for (int axis = 0; axis < 3; ++axis) {
    begin[axis] = box.ranges()[axis].begin.value_or(0);
    end[axis] = box.ranges()[axis].end.value_or(shape[axis]);
    if (begin[axis] >= 0 && begin[axis] < end[axis] && end[axis] <= shape[axis]) continue;
    throw InputError(
        "`crop` must be X0:X1,Y0:Y1,Z0:Z1 within 0:{},0:{},0:{}, each end past its start; not '{}'",
        shape[0], shape[1], shape[2], box.text());
  }
  return cropped(std::move(scan), begin, end);
}

Source select_labels(Source scan, const LabelList& list, Monitor& monitor) {
  const std::vector<double> labels = list.numbers_in(scan->info(), "--labels");
  const std::vector<double> absent = absent_labels(*scan, labels, monitor);
  const std::string listed = fmt::format("{}", fmt::join(absent, " or "));
  if (absent.size() == labels.size()) throw InputError("no voxel has the label {}", listed);
  if (!absent.empty()) scan = noted(std::move(scan), "No voxel has the label " + listed + ".");
  if (std::ranges::binary_search(labels, 0)) {
    scan = noted(std::move(scan), fmt::format("The label 0 became {}.", stand_in_for_zero(labels)));
  }
  return amended(with_labels(std::move(scan), labels),
                 [](VolumeInfo& info) { info.padding.reset(); });
}

Source smooth(Source scan, const ScanOptions& options) {
  constexpr int kWidestSigma = 50;
  const Vector3 sigma = per_axis(options.smooth, "--smooth");
  Index3 support{};
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] > kWidestSigma) throw InputError("--smooth is at most {} voxels", kWidestSigma);
    support[axis] = options.smooth_support.value_or(std::llround(4 * sigma[axis]));
    if (support[axis] < 0 || support[axis] > 4 * kWidestSigma) {
      throw InputError("--smooth-support must lie between 0 and {}", 4 * kWidestSigma);
    }
  }
  return smoothed(std::move(scan), sigma, support);
}

/// The new voxel size over the old one, if the grid changes.
std::optional<Vector3> grid_ratio(const VolumeInfo& info, const ScanOptions& options) {
  if (options.coarsen.empty() && options.resample.empty()) return std::nullopt;
  if (!options.coarsen.empty() && !options.resample.empty()) {
    throw InputError("give --coarsen or --resample, not both");
  }
  Vector3 ratio{};
  if (options.resample.empty()) {
    const Index3 factor = whole_per_axis(options.coarsen, "--coarsen");
    std::copy(factor.begin(), factor.end(), ratio.begin());
  } else {
    require_voxel_size(info, options);
    ratio = per_axis(options.resample, "--resample");
    for (int axis = 0; axis < 3; ++axis) ratio[axis] /= (*info.geometry.voxel_size)[axis];
  }
  return ratio;
}

bool selects_labels(const ScanOptions& options) {
  return !options.labels.empty() && !options.holds_quantities;
}

/// Smooths the scan and changes its grid. The field of view, if there is one, follows.
Source filter(Source scan, std::optional<Mask>& view, const ScanOptions& options,
              Monitor& monitor) {
  const std::optional<Vector3> ratio = grid_ratio(scan->info(), options);
  if (!ratio && options.smooth.empty()) return scan;
  const bool by_majority = options.smooth.empty() && !options.holds_quantities &&
                           (selects_labels(options) || holds_labels(*scan, monitor));
  const Stage stage = [&](Source each) {
    if (!options.smooth.empty()) each = smooth(std::move(each), options);
    if (ratio) each = (by_majority ? resampled_labels : resampled)(std::move(each), *ratio);
    return each;
  };
  if (!view) return stage(std::move(scan));
  const Mask old_view = *view;
  if (ratio) {
    view = voxels_with(*resampled_labels(mask_source(old_view, scan->info()), *ratio), {}, monitor);
  }
  return by_majority ? stage(std::move(scan))
                     : filtered_within(std::move(scan), old_view, stage, *view);
}

/// Keeps what lies in the mask and in the field of view. `file` describes the scan as it was read.
Source confine(Source scan, std::optional<Mask> region, const VolumeInfo& file,
               const ScanOptions& options, Monitor& monitor) {
  if (options.mask) {
    VolumeInfo info = scan->info();
    Mask mask = read_mask(file, options, info.geometry, info.notes, monitor);
    if (region) intersect(mask, *region);
    region = std::move(mask);
    scan = redescribed(std::move(scan), std::move(info));
  }
  if (!region) return scan;
  if (region->count() == 0)
    refuse(options.scan.name(), "holds only padding in the part that is kept");
  return amended(masked(std::move(scan), std::move(*region)),
                 [](VolumeInfo& info) { info.padding.reset(); });
}

/// Refuses a voxel size that is what a lost unit makes of a real one.
void require_size_of_bone(const VolumeInfo& file, const ScanOptions& options) {
  // Clinical CT has pixels of about 1 mm, a synchrotron's finest have 0.3 um, and no body is 3 m.
  constexpr double kCoarsest = 4;
  constexpr double kFinest = 2e-4;
  constexpr double kLongest = 3000;
  constexpr double kSquare = 1e-3;
  if (!options.voxel_size.empty() || !file.has_voxel_size()) return;
  const Vector3 sides = file.geometry.sides();
  // A scanner's pixels are square. Other coarse grids were made on purpose.
  const bool is_scanned = std::abs(sides[0] / sides[1] - 1) < kSquare;
  bool too_large = is_scanned && std::ranges::min(sides) > kCoarsest;
  for (int axis = 0; axis < 3; ++axis) {
    too_large = too_large || sides[axis] * file.geometry.shape[axis] > kLongest;
  }
  if (!too_large && std::ranges::max(sides) >= kFinest) return;
  refuse(options.scan.name(),
         "has voxels of {:.6g} mm, which no scan of bone has; they may be {} that lost their unit. "
         "Give --voxel-size, to correct the size or to confirm it",
         fmt::join(sides, " x "), too_large ? "micrometres" : "metres");
}

/// What a scan is prepared for.
enum class Use { kCopy, kPhysics, kBone };

Source prepare(const ScanOptions& options, Use use, Monitor& monitor) {
  if (options.smooth_support && options.smooth.empty()) {
    throw InputError("--smooth-support needs --smooth");
  }
  if (!options.mask_labels.empty() && !options.mask) throw InputError("--mask-labels needs --mask");
  Source scan = options.scan.open(reading_of(options));
  const VolumeInfo file = scan->info();
  if (use == Use::kBone) require_size_of_bone(file, options);
  scan = amended(std::move(scan), [&](VolumeInfo& info) {
    info.scanner_log.clear();
    // Without a size the steps still keep track of where voxels lie, in units of the file's.
    const bool given = !options.voxel_size.empty();
    if (given) info.unit_assumed = false;
    info.placeholder_size = !given && !info.has_voxel_size();
    info.geometry.voxel_size =
        given ? per_axis(options.voxel_size, "--voxel-size") : info.geometry.sides();
  });
  if (use != Use::kCopy) require_voxel_size(scan->info(), options);
  if (options.crop) scan = crop(std::move(scan), *options.crop);
  // A copy keeps the marks of its padding, unless a step decides which voxels count.
  const bool selects =
      use != Use::kCopy || options.threshold || options.mask || selects_labels(options);
  const bool filters =
      !options.smooth.empty() || !options.coarsen.empty() || !options.resample.empty();
  std::optional<Mask> view = selects || filters ? field_of_view(*scan, monitor) : std::nullopt;
  if (selects_labels(options)) {
    scan = select_labels(with_whole_labels(std::move(scan)), options.labels, monitor);
  } else if (use != Use::kCopy && !options.threshold && !options.holds_quantities) {
    scan = with_whole_labels(std::move(scan));
  }
  scan = filter(std::move(scan), view, options, monitor);
  if (selects) scan = confine(std::move(scan), std::move(view), file, options, monitor);
  return amended(std::move(scan), [&](VolumeInfo& info) {
    if (info.has_voxel_size()) {
      info.positioned = info.positioned || info.geometry.origin != Vector3{};
    } else {
      info.geometry.voxel_size = file.geometry.voxel_size;
      info.geometry.origin = file.geometry.origin;
    }
  });
}

/// An option whose text is parsed into a Crop or a Threshold.
template <class Parsed>
Option parsed_option(const char* name, std::optional<Parsed>& member, const char* placeholder,
                     std::string_view help) {
  Option made{name, placeholder, std::string(help), Option::Kind::kText};
  made.get = [&member] { return member ? OptionValue(member->text()) : OptionValue(); };
  made.set = [&member, named = made](const OptionValue& value) {
    try {
      member.emplace(std::get<std::string>(value));
    } catch (const InputError& error) {
      throw InputError("{}", with_flags(error.what(), {named}));
    }
  };
  return made;
}

}  // namespace

Option labels_option(const char* name, LabelList& member, std::string_view help) {
  const auto get = [&member]() -> OptionValue {
    std::vector<double> numbers;
    for (const std::string& text : member.texts()) {
      const auto number = parse_number(text);
      if (!number) return member.texts();
      numbers.push_back(*number);
    }
    return numbers;
  };
  const auto set = [&member](const OptionValue& value) {
    const auto* numbers = std::get_if<std::vector<double>>(&value);
    member = numbers != nullptr ? LabelList(*numbers)
                                : LabelList(std::get<std::vector<std::string>>(value));
  };
  return {name, "L,...", std::string(help), Option::Kind::kTexts, get, set};
}

OptionList describe(ScanOptions& options) {
  const OptionList list{
      positional(option("scan", options.scan, "A scan file, or a folder of slices")),
      option("voxel_size", options.voxel_size, quantity("MM", "mm"),
             "One value or X,Y,Z. Overrides the file's"),
      parsed_option(
          "crop", options.crop, "X0:X1,Y0:Y1,Z0:Z1",
          "Keep these voxels, counted from 0, each end excluded. A bound may be left out"),
      labels_option("labels", options.labels,
                    "Keep these labels, by number or name; other voxels become 0"),
      option("smooth", options.smooth, "SIGMA",
             "Gaussian smoothing, in voxels: one value or X,Y,Z"),
      option("smooth_support", options.smooth_support, "N",
             "Cut the Gaussian off after this many voxels; by default 4 sigma"),
      option("coarsen", options.coarsen, "N", "Merge blocks of voxels: one value or X,Y,Z"),
      option("resample", options.resample, quantity("MM", "mm"),
             "A new voxel size: one value or X,Y,Z"),
      option("mask", options.mask, "Keep where this scan is not 0, aligned by position"),
      labels_option("mask_labels", options.mask_labels, "Keep where the mask has these labels"),
      align_option(options.align),
      parsed_option("threshold", options.threshold, "T",
                    "Bone is above it: a stored value, such as 63, or 450HU, 320mgHA or otsu. "
                    "LOW:HIGH is a range, and :HIGH all up to a value"),
  };
  return grouped("Preparing the scan", list) + describe(options.file);
}

Vector3 per_axis(const std::vector<double>& values, std::string_view flag) {
  if ((values.size() != 1 && values.size() != 3) ||
      *std::min_element(values.begin(), values.end()) <= 0) {
    throw InputError("{} takes one positive value, or three", flag);
  }
  return {values.front(), values[values.size() / 2], values.back()};
}

Index3 whole_per_axis(const std::vector<double>& values, std::string_view flag) {
  const Vector3 numbers = per_axis(values, flag);
  Index3 whole{};
  for (int axis = 0; axis < 3; ++axis) {
    whole[axis] = static_cast<std::int64_t>(std::min<double>(numbers[axis], INT32_MAX));
    if (whole[axis] != numbers[axis]) throw InputError("{} takes whole numbers below 2^31", flag);
  }
  return whole;
}

ReadOptions reading_of(const ScanOptions& options) {
  ReadOptions reading = options.file;
  if (selects_labels(options)) reading.labels = options.labels.texts();
  return reading;
}

std::unique_ptr<VolumeSource> prepare_scan(const ScanOptions& options, Monitor& monitor) {
  return prepare(options, Use::kCopy, monitor);
}

std::unique_ptr<VolumeSource> open_scan(const ScanOptions& options, Monitor& monitor) {
  return prepare(options, Use::kPhysics, monitor);
}

std::unique_ptr<VolumeSource> open_bone_scan(const ScanOptions& options, Monitor& monitor) {
  return prepare(options, Use::kBone, monitor);
}

}  // namespace voxphys
