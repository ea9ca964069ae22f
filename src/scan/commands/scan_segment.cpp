// The part of scan/commands/scan.hpp that says what is bone.
#include <cmath>

#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/statistics.hpp"
#include "image/threshold.hpp"
#include "scan/commands/scan.hpp"
#include "scan/threshold.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

LinearMap map_to(Threshold::Scale scale, VolumeSource& scan, Monitor& monitor) {
  const bool in_hounsfield = scale == Threshold::Scale::kHounsfield;
  const Calibration& calibration = scan.info().calibration;
  const auto& map = in_hounsfield ? calibration.hounsfield : calibration.density;
  const char* shown = in_hounsfield ? "HU" : "mg HA/ccm";
  if (!map) throw InputError("the scan has no calibration to {}. Use its stored values", shown);
  if (holds_labels(scan, monitor) && measure_volume(scan, monitor).max <= UINT8_MAX) {
    throw InputError("the scan holds labels, which have no value in {}", shown);
  }
  return *map;
}

double stored_level(const Threshold::Level& level, VolumeSource& scan, Monitor& monitor) {
  if (level.scale == Threshold::Scale::kOtsu) return otsu_threshold(scan, monitor);
  if (level.scale == Threshold::Scale::kStored) return level.value;
  const LinearMap map = map_to(level.scale, scan, monitor);
  // A stored value that was converted and printed to two decimals is that value again.
  constexpr double kPrintedRounding = 0.005;
  const double whole = std::round(map.inverse(level.value));
  return std::abs(map(whole) - level.value) <= kPrintedRounding ? whole : map.inverse(level.value);
}

/// The stored values above `low`, up to and including `high`.
struct Window {
  std::optional<double> low;
  std::optional<double> high;
};

Window stored_window(const Threshold& threshold, VolumeSource& scan, Monitor& monitor) {
  Window window;
  if (threshold.low()) window.low = stored_level(*threshold.low(), scan, monitor);
  if (threshold.high()) window.high = stored_level(*threshold.high(), scan, monitor);
  if (window.low && window.high && *window.low >= *window.high) {
    throw InputError("`threshold` {} is an empty range. Give LOW:HIGH", threshold.text());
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
  return map_to(scale_named(unit), scan, monitor);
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
