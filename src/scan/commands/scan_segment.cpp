// The part of scan/commands/scan.hpp that says what is bone.
#include <cmath>

#include "core/text.hpp"
#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/statistics.hpp"
#include "image/threshold.hpp"
#include "io/file/fields.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {
namespace {

/// The threshold in stored units.
double stored_threshold(std::string_view text, VolumeSource& scan, Monitor& monitor) {
  const std::string word = lower_case(trimmed(text));
  if (word == "otsu") return otsu_threshold(scan, monitor);
  const std::size_t unit = word.find_first_of("hm");
  const auto number = parse_number(word.substr(0, unit));
  if (!number) {
    throw InputError(
        "--threshold must be a number, such as 63, 450HU or 320mgHA, or otsu, or a range LOW:HIGH "
        "of those; not '{}'",
        text);
  }
  if (unit == std::string::npos) return *number;
  const LinearMap map = calibration_to(word.substr(unit), scan, monitor);
  // A stored value that was converted and printed to two decimals is that value again.
  const double whole = std::round(map.inverse(*number));
  return std::abs(map(whole) - *number) <= 0.005 ? whole : map.inverse(*number);
}

/// The stored values above `low`, up to and including `high`.
struct Window {
  std::optional<double> low;
  std::optional<double> high;
};

Window stored_window(std::string_view text, VolumeSource& scan, Monitor& monitor) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {stored_threshold(text, scan, monitor), {}};
  const std::string_view low = trimmed(text.substr(0, colon));
  const std::string_view high = trimmed(text.substr(colon + 1));
  const auto has_unit = [](std::string_view end) {
    return end.find_first_of("hHmM") != std::string_view::npos;
  };
  if ((parse_number(low) && has_unit(high)) || (has_unit(low) && parse_number(high))) {
    throw InputError("--threshold {} has a unit at one end only. Give it at both", text);
  }
  Window window;
  if (!low.empty() || high.empty()) window.low = stored_threshold(low, scan, monitor);
  if (!high.empty()) window.high = stored_threshold(high, scan, monitor);
  if (window.low && window.high && *window.low >= *window.high) {
    throw InputError("--threshold {} is an empty range. Give LOW:HIGH", text);
  }
  return window;
}

/// What --labels leaves in the scan, 0 among them.
std::vector<double> kept_labels(const LabelList& list, const VolumeInfo& info) {
  std::vector<double> labels = list.numbers_in(info, "--labels");
  labels.push_back(std::ranges::binary_search(labels, 0) ? stand_in_for_zero(labels) : 0);
  return labels;
}

}  // namespace

LinearMap calibration_to(std::string_view unit, VolumeSource& scan, Monitor& monitor) {
  std::string name = lower_case(unit);
  std::erase(name, ' ');
  if (name != "hu" && !is_among(name, "mgha,mgha/ccm,mgha/cm3,mgha/cc")) {
    throw InputError("the unit '{}' is neither HU nor mgHA", unit);
  }
  const Calibration& calibration = scan.info().calibration;
  const auto& map = name == "hu" ? calibration.hounsfield : calibration.density;
  const char* shown = name == "hu" ? "HU" : "mg HA/ccm";
  if (!map) throw InputError("the scan has no calibration to {}. Use its stored values", shown);
  if (holds_labels(scan, monitor) && measure_volume(scan, monitor).max <= UINT8_MAX) {
    throw InputError("the scan holds labels, which have no value in {}", shown);
  }
  return *map;
}

Segmentation segment(VolumeSource& scan, const ScanOptions& options, Monitor& monitor) {
  const VolumeInfo& info = scan.info();
  Segmentation result{Mask(info.geometry.shape), {}};
  const Window window =
      options.threshold ? stored_window(*options.threshold, scan, monitor) : Window{};
  const auto [low, high] = window;
  result.threshold = low ? low : high;
  const std::optional<double> floor = high ? low.value_or(-HUGE_VAL) : low;
  Mask too_high = high ? Mask(info.geometry.shape) : Mask();
  const bool unsure = !result.threshold && (options.labels.empty() || !options.smooth.empty());
  LabelCensus census;
  for_each_slab(scan, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(info, z, slab, floor, result.bone);
    if (window.high) mark_voxels(info, z, slab, window.high, too_high);
    if (unsure) census.add(info.type, slab);
    return !census.is_grey();
  });
  if (unsure && !census.holds_labels()) {
    throw InputError("the scan holds grey values. Give --threshold: a number or otsu");
  }
  if (high) subtract(result.bone, too_high);
  if (!result.threshold) {
    result.labels = unsure ? census.labels() : kept_labels(options.labels, info);
  }
  result.volume_fraction =
      1.0 * result.bone.count() / (info.region ? info.region->count() : info.geometry.voxels());
  return result;
}

}  // namespace voxphys
