#include "scan/commands/scan_overlay.hpp"

#include <fmt/format.h>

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
#include "io/scan/overlay_file.hpp"

namespace voxphys {
namespace {

/// In the order of AlignBy.
constexpr std::array kAlignments{"position", "index", "file-order"};

std::unique_ptr<VolumeSource> open_uncoarsened(const ScanOptions& options, Monitor& monitor) {
  ScanOptions bare{options.scan, options.voxel_size, options.crop};
  bare.file = reading_of(options);
  return prepare_scan(bare, monitor);
}

std::unique_ptr<VolumeSource> open_over(std::unique_ptr<VolumeSource> over, const std::string& path,
                                        bool are_labels, const ScanOptions& options,
                                        const Geometry& prepared, int copies, Monitor& monitor) {
  const bool regrids = !options.coarsen.empty() || !options.resample.empty();
  // Labels go to the scan's own voxels first, and from there by majority, as the bone does.
  const Geometry fine = regrids ? open_uncoarsened(options, monitor)->info().geometry : prepared;
  const Overlay grids =
      overlay(options.scan.open(reading_of(options))->info(), options, fine, over->info(), path);
  over = resliced(std::move(over), grids.over, grids.scan, copies);
  if (!regrids) return over;
  Vector3 ratio{};
  for (int axis = 0; axis < 3; ++axis) ratio[axis] = prepared.sides()[axis] / fine.sides()[axis];
  return (are_labels ? resampled_labels : resampled)(std::move(over), ratio);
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
           "holds values from {} to {} and no 0, so it would mask nothing. Give --mask-labels "
           "with the values to keep",
           values.min, values.max);
  }
  return bits;
}

}  // namespace

Option align_option(std::optional<std::string>& member) {
  Option align =
      option("align", member, "",
             "How a mask or other image lies over the scan, where the files leave doubt");
  align.choices.assign(kAlignments.begin(), kAlignments.end());
  return align;
}

Overlay overlay(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
                const VolumeInfo& over, const std::string& path) {
  std::optional<Vector3> given;
  if (!options.voxel_size.empty()) given = per_axis(options.voxel_size, "--voxel-size");
  const Geometry whole = given ? with_voxel_size(file, *given) : file.geometry;
  const VolumeInfo scan = as_met_by(over, file, given);
  const auto by = std::ranges::find(kAlignments, options.align.value_or("")) - kAlignments.begin();
  const auto [grid, doubt] = align(scan, over, static_cast<AlignBy>(by));
  if (doubt != Doubt::kNone) refuse(path, "{}", explain(doubt, scan, over));
  Overlay grids{grid, prepared};
  grids.scan.origin = scan.geometry.position(whole.index_of(prepared.origin));
  for (int axis = 0; axis < 3; ++axis) {
    (*grids.scan.voxel_size)[axis] *= scan.geometry.sides()[axis] / whole.sides()[axis];
  }
  return grids;
}

Mask read_mask(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
               std::vector<std::string>& notes, Monitor& monitor) {
  const std::string& path = options.mask->name();
  const LabelList& labels = options.mask_labels;
  const auto source =
      only_whole_labels(open_overlay(*options.mask, labels.texts(), "mask_labels"), path);
  const VolumeInfo& info = source->info();
  const auto [grid, target] = overlay(file, options, prepared, info, path);
  const std::vector<double> numbers = labels.numbers_in(info, "--mask-labels");
  if (const auto absent = absent_labels(*source, numbers, monitor); !absent.empty()) {
    refuse(path, "has no voxel with the label {} of --mask-labels", listed(absent));
  }
  const Mask bits =
      labels.empty() ? outline_of(*source, path, monitor) : voxels_with(*source, numbers, monitor);
  Mask region = transferred(bits, grid, target);
  if (region.count() == 0) refuse(path, "covers no voxel of the scan");
  const Vector3 first = file.geometry.index_of(grid.origin);
  if (std::ranges::any_of(first, [](double at) { return std::abs(std::remainder(at, 1)) > 0.1; })) {
    notes.emplace_back("The mask's voxels lie between the scan's; the nearest was used.");
  }
  return region;
}

std::unique_ptr<VolumeSource> open_labels(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  auto file = only_whole_labels(options.holds_quantities
                                    ? open_overlay(over, options.labels.texts(), "labels")
                                    : open_overlay(over),
                                over.name());
  const auto names = file->info().label_names;
  auto labels = open_over(std::move(file), over.name(), true, options, prepared, copies, monitor);
  VolumeInfo info = labels->info();
  info.label_names = names;
  return redescribed(std::move(labels), std::move(info));
}

std::unique_ptr<VolumeSource> open_values(const Scan& over, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  return open_over(open_overlay(over), over.name(), false, options, prepared, copies, monitor);
}

ScanOptions with_labels_named(ScanOptions options, Monitor& monitor) {
  if (options.labels.empty() && options.coarsen.empty() && options.resample.empty()) return options;
  const auto scan = with_whole_labels(open_uncoarsened(options, monitor));
  if (options.labels.empty()) {
    options.labels =
        labels_within(*scan, voxels_with(*scan, {}, monitor), "with --materials the scan", monitor);
  } else if (std::ranges::count(options.labels.numbers_in(scan->info(), "--labels"), 0) > 0) {
    throw InputError(
        "--labels 0 gives those voxels another label, so it does not go with materials by label. "
        "Write the scan with voxphys convert --labels first");
  }
  return options;
}

}  // namespace voxphys
