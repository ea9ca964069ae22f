#include "scan/prepare.hpp"

#include <fmt/format.h>

#include <functional>

#include "image/convert.hpp"
#include "image/filter.hpp"
#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/mask_source.hpp"
#include "image/padding.hpp"
#include "image/placement.hpp"
#include "image/select.hpp"
#include "io/file/bytes.hpp"
#include "scan/overlay.hpp"
#include "scan/recipe.hpp"
#include "scan/segment.hpp"

namespace voxphys {
namespace {

using Source = std::unique_ptr<VolumeSource>;

/// Steps that follow each other in the order of a command's options. They run as one, since
/// smoothing and a change of the grid leave out the same voxels.
struct Pass {
  std::span<const ScanStep> steps;

  /// Null if the pass has no such step.
  template <class Step>
  const Step* find() const {
    for (const ScanStep& step : steps) {
      if (const auto* found = std::get_if<Step>(&step)) return found;
    }
    return nullptr;
  }
};

/// There is always at least one, which may be empty.
std::vector<Pass> passes_of(std::span<const ScanStep> steps) {
  std::vector<Pass> passes;
  std::size_t first = 0;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (steps[i].index() > steps[i - 1].index()) continue;
    passes.push_back({steps.subspan(first, i - first)});
    first = i;
  }
  passes.push_back({steps.subspan(first)});
  return passes;
}

/// What a scan is prepared for.
enum class Use { kCopy, kPhysics, kBone };

class Preparation {
 public:
  Preparation(const ScanOptions& options, Use use, Monitor& monitor)
      : options_(options),
        use_(use),
        monitor_(monitor),
        recipe_(recipe_of(options)),
        scan_(open_source(recipe_)),
        file_(scan_->info()) {}

  Source run() && {
    if (options_.holds_quantities && recipe_.has<Threshold>()) {
      throw InputError(
          "the scan was thresholded, so it holds 0 and 1 in place of the values that are to be "
          "read. Give the scan with its values, and the option `threshold`");
    }
    if (use_ == Use::kBone) require_size_of_bone(recipe_, file_);
    if (use_ == Use::kPhysics) require_voxel_size(recipe_, file_);
    scan_ = redescribed(std::move(scan_), before_steps(recipe_, file_));
    const std::vector<Pass> passes = passes_of(recipe_.steps);
    for (const Pass& pass : passes) apply(pass, &pass == &passes.back());
    amend([&](VolumeInfo& info) { settle_placement(info, file_); });
    return std::move(scan_);
  }

 private:
  void apply(const Pass& pass, bool is_last) {
    const auto* kept = pass.find<LabelList>();
    const auto* masking = pass.find<Masking>();
    const auto* threshold = pass.find<Threshold>();
    const bool is_solved = is_last && use_ != Use::kCopy;
    const bool is_thresholded = threshold != nullptr || (is_last && options_.threshold);
    const bool filters = pass.find<Smoothing>() != nullptr || pass.find<Regridding>() != nullptr;
    crop(pass.find<Crop>());
    // A copy keeps the marks of its padding, unless a step decides which voxels count.
    const bool selects =
        is_solved || is_thresholded || masking != nullptr || kept != nullptr || region_;
    if (!region_ && (selects || filters)) region_ = field_of_view(*scan_, monitor_);
    if (kept != nullptr || (is_solved && !is_thresholded && !options_.holds_quantities)) {
      scan_ = with_whole_labels(std::move(scan_));
    }
    if (kept != nullptr) select_labels(*kept);
    if (filters) filter(pass.find<Smoothing>(), pass.find<Regridding>());
    if (masking != nullptr) mask(*masking);
    if (selects && region_) confine();
    region_.reset();
    if (threshold != nullptr) {
      scan_ = binary_source(segment(*scan_, *threshold, monitor_).bone, scan_->info());
    }
  }

  void amend(const std::function<void(VolumeInfo&)>& change) {
    VolumeInfo info = scan_->info();
    change(info);
    scan_ = redescribed(std::move(scan_), std::move(info));
  }

  void note(const std::string& sentence) {
    amend([&](VolumeInfo& info) { info.notes.push_back(sentence); });
  }

  /// Takes over the region that an earlier pass left, and cuts it with the scan.
  void crop(const Crop* box) {
    const VolumeInfo whole = scan_->info();
    if (box != nullptr) scan_ = cropped(std::move(scan_), *box);
    if (!whole.region) return;
    region_ = box != nullptr ? transferred(*whole.region, whole.geometry, scan_->info().geometry)
                             : *whole.region;
    amend([](VolumeInfo& info) { info.region = nullptr; });
  }

  void select_labels(const LabelList& kept) {
    const std::vector<double> labels = kept.numbers_in(scan_->info(), "`labels`");
    const std::vector<double> absent = absent_labels(*scan_, labels, monitor_);
    const std::string missing = fmt::format("{}", fmt::join(absent, " or "));
    if (absent.size() == labels.size()) throw InputError("no voxel has the label {}", missing);
    if (!absent.empty()) note("No voxel has the label " + missing + ".");
    if (std::ranges::binary_search(labels, 0)) {
      note(fmt::format("The label 0 became {}.", stand_in_for_zero(labels)));
    }
    scan_ = with_labels(std::move(scan_), labels);
    amend([](VolumeInfo& info) { info.padding.reset(); });
    are_labels_ = true;
  }

  /// A copy does not know what its values will be read as. Several large whole ones may be the
  /// moduli of a few materials, which must be averaged, as well as labels.
  bool looks_like_labels() {
    if (options_.holds_quantities || !holds_labels(*scan_, monitor_)) return false;
    if (use_ != Use::kCopy || options_.threshold || voxel_bytes(scan_->info().type) == 1)
      return true;
    const std::vector<double> values =
        labels_within(*scan_, voxels_with(*scan_, {}, monitor_), "the scan", monitor_);
    if (values.size() < 2 || values.back() <= UINT8_MAX) return true;
    refuse(recipe_.source,
           "its values {} may be labels, which a new grid takes by majority, or moduli, which it "
           "averages. Name labels with `labels`. For moduli, let the command that solves them "
           "change the grid",
           listed(values));
  }

  /// Smooths the scan and changes its grid. The region, if there is one, follows.
  void filter(const Smoothing* smoothing, const Regridding* regridding) {
    std::optional<Vector3> ratio;
    if (regridding != nullptr) ratio = ratio_of(*regridding, scan_->info().geometry);
    are_labels_ = smoothing == nullptr && regridding != nullptr &&
                  (are_labels_ || regridding->of_labels || looks_like_labels());
    const Stage stage = [&](Source each) {
      if (smoothing != nullptr) {
        each = smoothed(std::move(each), smoothing->sigma, smoothing->support);
      }
      if (ratio) each = (are_labels_ ? resampled_labels : resampled)(std::move(each), *ratio);
      return each;
    };
    const std::optional<Mask> old_region = region_;
    if (old_region && ratio) {
      const Source coarse = resampled_labels(mask_source(*old_region, scan_->info()), *ratio);
      region_ = voxels_with(*coarse, {}, monitor_);
    }
    scan_ = old_region && !are_labels_
                ? filtered_within(std::move(scan_), *old_region, stage, *region_)
                : stage(std::move(scan_));
  }

  void mask(const Masking& step) {
    MaskOnGrid found = read_mask(step, recipe_, file_, scan_->info().geometry, monitor_);
    if (found.lies_between) note("The mask's voxels lie between the scan's; the nearest was used.");
    if (region_) intersect(found.region, *region_);
    region_ = std::move(found.region);
  }

  /// Sets the voxels outside the region to 0.
  void confine() {
    if (region_->count() == 0) {
      refuse(recipe_.source, "holds only padding{} in the part that is kept",
             recipe_.is_masked() ? " or masked voxels" : "");
    }
    scan_ = masked(std::move(scan_), std::move(*region_));
    amend([](VolumeInfo& info) { info.padding.reset(); });
  }

  const ScanOptions& options_;
  Use use_;
  Monitor& monitor_;
  ScanRecipe recipe_;
  Source scan_;
  /// The source as it was read.
  VolumeInfo file_;
  /// During a pass, the voxels that count: those in the field of view and in every mask so far.
  std::optional<Mask> region_;
  /// The values are known to be labels, however many there are.
  bool are_labels_ = false;
};

}  // namespace

std::unique_ptr<VolumeSource> prepare_scan(const ScanOptions& options, Monitor& monitor) {
  return Preparation(options, Use::kCopy, monitor).run();
}

std::unique_ptr<VolumeSource> open_scan(const ScanOptions& options, Monitor& monitor) {
  return Preparation(options, Use::kPhysics, monitor).run();
}

std::unique_ptr<VolumeSource> open_bone_scan(const ScanOptions& options, Monitor& monitor) {
  return Preparation(options, Use::kBone, monitor).run();
}

Scan with_steps(const ScanOptions& options) {
  ScanRecipe recipe = recipe_of(options);
  if (options.threshold) recipe.steps.emplace_back(*options.threshold);
  return scan_of(std::move(recipe));
}

}  // namespace voxphys
