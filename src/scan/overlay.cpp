#include "scan/overlay.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/alignment.hpp"
#include "image/convert.hpp"
#include "image/filter.hpp"
#include "image/label_sets.hpp"
#include "image/placement.hpp"
#include "image/reslice.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/statistics.hpp"
#include "image/threshold.hpp"
#include "io/file/bytes.hpp"
#include "scan/overlay_file.hpp"
#include "scan/per_axis.hpp"
#include "scan/prepare.hpp"
#include "scan/recipe.hpp"

namespace voxphys {
namespace {

/// A mask whose centres are off the scan's by more than this part of a voxel gets a note.
constexpr double kNotedOffset = 0.1;

AlignBy alignment_named(const std::optional<std::string>& name) {
  const auto* found = std::ranges::find(kAlignments, name.value_or(""));
  if (name && found == kAlignments.end()) {
    throw InputError("`align` must be one of {}, not '{}'", fmt::join(kAlignments, ", "), *name);
  }
  return static_cast<AlignBy>(found - kAlignments.begin());
}

/// The state of a scan that an overlay is matched against.
struct Beneath {
  VolumeInfo scan;
  /// The voxel size that the user gave, unless `scan` has it already.
  std::optional<Vector3> given_size;
  /// The steps that led to this state.
  std::size_t steps = 0;
};

/// An overlay meets the source, as it does on the command line. But one that goes by index, and has
/// the shape that the Scan had after its `earlier_steps`, was made for those voxels.
Beneath beneath(const VolumeInfo& over, AlignBy by, const ScanRecipe& recipe,
                const VolumeInfo& file, std::size_t earlier_steps) {
  const bool goes_by_index = by == AlignBy::kIndex || by == AlignBy::kFileOrder ||
                             !over.positioned || !over.has_voxel_size();
  if (earlier_steps > 0 && goes_by_index) {
    const VolumeInfo first = before_steps(recipe, file);
    const VolumeInfo seen = outcome_of(std::span(recipe.steps).first(earlier_steps), first);
    const Geometry& grid = seen.geometry;
    const bool is_new = grid.shape != file.geometry.shape || grid.sides() != first.geometry.sides();
    if (is_new && grid.shape == over.geometry.shape) return {seen, {}, earlier_steps};
  }
  return {file, recipe.voxel_size};
}

Overlay lay_over(const Beneath& below, AlignBy by, const Geometry& prepared, const VolumeInfo& over,
                 const std::string& path) {
  const std::optional<Vector3>& given = below.given_size;
  const Geometry whole = given ? with_voxel_size(below.scan, *given) : below.scan.geometry;
  const VolumeInfo scan = as_met_by(over, below.scan, given);
  const auto [grid, doubt] = align(scan, over, by);
  if (doubt != Doubt::kNone) refuse(path, "{}", explain(doubt, scan, over));
  Overlay grids{grid, prepared};
  grids.scan.origin = scan.geometry.position(whole.index_of(prepared.origin));
  for (int axis = 0; axis < 3; ++axis) {
    (*grids.scan.voxel_size)[axis] *= scan.geometry.sides()[axis] / whole.sides()[axis];
  }
  return grids;
}

bool is_regridding(const ScanStep& step) {
  return std::holds_alternative<Regridding>(step);
}

/// The overlay goes to the scan's own voxels first. From there it follows each change of the grid,
/// and labels go by majority, as the bone does.
std::unique_ptr<VolumeSource> open_over(std::unique_ptr<VolumeSource> over, const std::string& path,
                                        bool are_labels, const ScanOptions& options,
                                        const Geometry& prepared, int copies) {
  const ScanRecipe recipe = recipe_of(options);
  const VolumeInfo file = open_source(recipe)->info();
  const AlignBy by = alignment_named(options.align);
  const Beneath below =
      beneath(over->info(), by, recipe, file, recipe_of(options.scan).steps.size());
  const std::span steps(recipe.steps);
  const auto later = steps.subspan(below.steps);
  const auto first_regridding = std::ranges::find_if(later, is_regridding);
  const std::span<const ScanStep> rest(first_regridding, later.end());
  VolumeInfo scan = outcome_of(steps.first(steps.size() - rest.size()), before_steps(recipe, file));
  const Overlay grids =
      lay_over(below, by, rest.empty() ? prepared : scan.geometry, over->info(), path);
  over = resliced(std::move(over), grids.over, grids.scan, copies);
  for (const ScanStep& step : rest) {
    if (const auto* box = std::get_if<Crop>(&step)) over = cropped(std::move(over), *box);
    if (const auto* regridding = std::get_if<Regridding>(&step)) {
      const Vector3 ratio = ratio_of(*regridding, scan.geometry);
      over = (are_labels ? resampled_labels : resampled)(std::move(over), ratio);
    }
    scan = outcome_of({&step, 1}, scan);
  }
  return over;
}

/// The voxels that are not 0.
Mask outline_of(VolumeSource& mask, const std::string& path, Monitor& monitor) {
  const VolumeInfo& info = mask.info();
  Mask bits(info.geometry.shape);
  for_each_slab(mask, monitor, "mask", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(info, z, slab, std::nullopt, bits);
    return true;
  });
  if (bits.count() < info.geometry.voxels()) return bits;
  if (const Statistics values = measure_volume(mask, monitor); values.min < values.max) {
    refuse(path,
           "holds values from {} to {} and no 0, so it would mask nothing. Give `mask_labels` "
           "with the values to keep",
           values.min, values.max);
  }
  return bits;
}

/// The same scan, whose changes of the grid take its values for labels until it is smoothed.
Scan regridded_by_majority(const Scan& scan) {
  ScanRecipe recipe = recipe_of(scan);
  if (!recipe.has<Regridding>()) return scan;
  for (ScanStep& step : recipe.steps) {
    if (std::holds_alternative<Smoothing>(step) || recipe.has<Threshold>()) break;
    if (auto* regridding = std::get_if<Regridding>(&step)) regridding->of_labels = true;
  }
  return scan_of(std::move(recipe));
}

}  // namespace

Overlay overlay(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
                const VolumeInfo& over, const std::string& path) {
  Beneath below{.scan = file};
  if (!options.voxel_size.empty()) below.given_size = per_axis(options.voxel_size, "`voxel_size`");
  return lay_over(below, alignment_named(options.align), prepared, over, path);
}

MaskOnGrid read_mask(const Masking& step, const ScanRecipe& recipe, const VolumeInfo& file,
                     const Geometry& prepared, Monitor& monitor) {
  const std::string& path = step.over.name();
  const auto source =
      only_whole_labels(open_overlay(step.over, monitor, step.labels.texts(), "mask_labels"), path);
  const VolumeInfo& info = source->info();
  const AlignBy by = alignment_named(step.align);
  const Beneath below = beneath(info, by, recipe, file, step.earlier_steps);
  const auto [grid, target] = lay_over(below, by, prepared, info, path);
  const std::vector<double> numbers = step.labels.numbers_in(info, "`mask_labels`");
  if (const auto absent = absent_labels(*source, numbers, monitor); !absent.empty()) {
    refuse(path, "has no voxel with the label {} of `mask_labels`", listed(absent));
  }
  const Mask bits =
      numbers.empty() ? outline_of(*source, path, monitor) : voxels_with(*source, numbers, monitor);
  MaskOnGrid found{transferred(bits, grid, target)};
  if (found.region.count() == 0) refuse(path, "covers no voxel of the scan");
  const auto is_off = [](double index) {
    return std::abs(std::remainder(index, 1)) > kNotedOffset;
  };
  found.lies_between = std::ranges::any_of(below.scan.geometry.index_of(grid.origin), is_off);
  return found;
}

std::unique_ptr<VolumeSource> open_labels(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  auto file = only_whole_labels(options.holds_quantities
                                    ? open_overlay(over, monitor, options.labels.texts(), "labels")
                                    : open_overlay(over, monitor),
                                over.name());
  const auto names = file->info().label_names;
  auto labels = open_over(std::move(file), over.name(), true, options, prepared, copies);
  VolumeInfo info = labels->info();
  info.label_names = names;
  return redescribed(std::move(labels), std::move(info));
}

std::unique_ptr<VolumeSource> open_values(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  return open_over(open_overlay(over, monitor), over.name(), false, options, prepared, copies);
}

ScanOptions with_labels_named(ScanOptions options, Monitor& monitor) {
  options.scan = regridded_by_majority(options.scan);
  if (options.labels.empty() && options.coarsen.empty() && options.resample.empty()) return options;
  ScanOptions uncoarsened{options.scan, options.voxel_size, options.crop};
  uncoarsened.file = options.file;
  uncoarsened.file.labels = options.labels.texts();
  const auto scan = with_whole_labels(prepare_scan(uncoarsened, monitor));
  if (options.labels.empty()) {
    options.labels =
        labels_within(*scan, voxels_with(*scan, {}, monitor), "with `materials` the scan", monitor);
  } else if (std::ranges::count(options.labels.numbers_in(scan->info(), "`labels`"), 0) > 0) {
    throw InputError(
        "`labels` 0 gives those voxels another label, so it does not go with materials by label. "
        "Write the scan with voxphys convert and `labels` first");
  }
  return options;
}

}  // namespace voxphys
