#include "scan/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/filter.hpp"
#include "image/select.hpp"
#include "io/file/path_names.hpp"
#include "scan/per_axis.hpp"
#include "scan/threshold.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// In voxels. A wider Gaussian is a length that was given in the wrong unit.
constexpr int kWidestSigma = 50;
/// Past this many sigma, a Gaussian has less than a ten-thousandth of its weight.
constexpr int kSupportInSigma = 4;

Smoothing smoothing_of(const ScanOptions& options) {
  Smoothing step{.sigma = per_axis(options.smooth, "`smooth`")};
  for (int axis = 0; axis < 3; ++axis) {
    const double sigma = step.sigma[axis];
    if (sigma > kWidestSigma) throw InputError("`smooth` is at most {} voxels", kWidestSigma);
    step.support[axis] = options.smooth_support.value_or(std::llround(kSupportInSigma * sigma));
    constexpr int kWidestSupport = kSupportInSigma * kWidestSigma;
    if (step.support[axis] < 0 || step.support[axis] > kWidestSupport) {
      throw InputError("`smooth_support` must lie between 0 and {}", kWidestSupport);
    }
  }
  return step;
}

Regridding regridding_of(const ScanOptions& options) {
  if (options.coarsen.empty()) {
    return {.size = per_axis(options.resample, "`resample`"), .in_millimetres = true};
  }
  if (!options.resample.empty()) throw InputError("give `coarsen` or `resample`, not both");
  Regridding step{};
  std::ranges::copy(whole_per_axis(options.coarsen, "`coarsen`"), step.size.begin());
  return step;
}

struct StepText {
  static std::string of_axes(const Vector3& values) {
    const bool are_equal = values[0] == values[1] && values[1] == values[2];
    return are_equal ? fmt::format("{}", values[0]) : fmt::format("{}", fmt::join(values, ","));
  }

  std::string operator()(const Crop& box) const { return "crop " + box.text(); }
  std::string operator()(const LabelList& kept) const {
    return fmt::format("labels {}", fmt::join(kept.texts(), ","));
  }
  std::string operator()(const Smoothing& step) const {
    const bool is_cut = step.support[0] != std::llround(kSupportInSigma * step.sigma[0]);
    return "smooth " + of_axes(step.sigma) +
           (is_cut ? fmt::format(" support {}", step.support[0]) : "");
  }
  std::string operator()(const Regridding& step) const {
    return (step.in_millimetres ? "resample " : "coarsen ") + of_axes(step.size);
  }
  std::string operator()(const Masking& step) const {
    return "mask " + last_name(step.over.name()) +
           (step.labels.empty() ? "" : " " + (*this)(step.labels));
  }
  std::string operator()(const Threshold& step) const { return "threshold " + step.text(); }
};

/// A description without voxels, for the stages that only work out their grid until they are read.
class EmptySource final : public DescribedSource {
 public:
  using DescribedSource::DescribedSource;

  void read(std::int64_t /*z*/, std::span<std::byte> /*slab*/) override {}
};

}  // namespace

void append_steps(const ScanOptions& options, std::vector<ScanStep>& steps) {
  if (options.smooth_support && options.smooth.empty()) {
    throw InputError("`smooth_support` needs `smooth`");
  }
  if (!options.mask_labels.empty() && !options.mask) throw InputError("`mask_labels` needs `mask`");
  const std::size_t earlier_steps = steps.size();
  if (options.crop) steps.emplace_back(*options.crop);
  if (!options.labels.empty() && !options.holds_quantities) steps.emplace_back(options.labels);
  if (!options.smooth.empty()) steps.emplace_back(smoothing_of(options));
  if (!options.coarsen.empty() || !options.resample.empty()) {
    steps.emplace_back(regridding_of(options));
  }
  if (options.mask) {
    steps.emplace_back(Masking{*options.mask, options.mask_labels, options.align, earlier_steps});
  }
}

std::string text_of(const ScanStep& step) {
  return std::visit(StepText{}, step);
}

std::unique_ptr<VolumeSource> cropped(std::unique_ptr<VolumeSource> scan, const Crop& box) {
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

Vector3 ratio_of(const Regridding& step, const Geometry& old_grid) {
  Vector3 ratio = step.size;
  for (int axis = 0; axis < 3 && step.in_millimetres; ++axis) ratio[axis] /= old_grid.sides()[axis];
  return ratio;
}

VolumeInfo outcome_of(std::span<const ScanStep> steps, VolumeInfo scan) {
  for (const ScanStep& step : steps) {
    auto source = std::make_unique<EmptySource>(scan);
    if (const auto* box = std::get_if<Crop>(&step)) {
      scan = cropped(std::move(source), *box)->info();
    } else if (const auto* regridding = std::get_if<Regridding>(&step)) {
      scan = resampled(std::move(source), ratio_of(*regridding, scan.geometry))->info();
    } else if (const auto* kept = std::get_if<LabelList>(&step)) {
      scan = with_labels(std::move(source), kept->numbers_in(scan, "`labels`"))->info();
    } else if (const auto* threshold = std::get_if<Threshold>(&step)) {
      require_calibration(*threshold, scan.calibration);
      scan.calibration = {};
      scan.label_names.clear();
      scan.padding.reset();
    }
  }
  return scan;
}

}  // namespace voxphys
