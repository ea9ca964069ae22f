#include "jobs/scan_overlay.hpp"

#include <fmt/format.h>

#include "image/filter.hpp"
#include "image/label_sets.hpp"
#include "image/reslice.hpp"
#include "io/bytes.hpp"
#include "io/formats.hpp"

namespace voxphys {

Overlay overlay(const VolumeInfo& file, const ScanOptions& options, const Geometry& prepared,
                const VolumeInfo& over, const std::string& path) {
  const auto placed = [](const VolumeInfo& each) {
    return each.positioned && each.has_voxel_size();
  };
  Overlay grids{over.geometry, prepared};
  if (!placed(file) || !placed(over)) {
    if (over.geometry.shape != file.geometry.shape) {
      refuse(path, "it or the scan has no position, so it must have the scan's shape: {}, not {}",
             fmt::join(file.geometry.shape, " x "), fmt::join(over.geometry.shape, " x "));
    }
    grids.over = file.geometry;
  }
  // Where the prepared voxels lie by the file's own header, whatever --voxel-size says.
  Geometry whole = file.geometry;
  if (!options.voxel_size.empty()) whole.voxel_size = per_axis(options.voxel_size, "--voxel-size");
  grids.scan.origin = file.geometry.position(whole.index_of(prepared.origin));
  for (int axis = 0; axis < 3; ++axis) {
    (*grids.scan.voxel_size)[axis] *= file.geometry.sides()[axis] / whole.sides()[axis];
  }
  return grids;
}

namespace {

std::unique_ptr<VolumeSource> open_over(const std::string& path, bool are_labels,
                                        const ScanOptions& options, const Geometry& prepared,
                                        int copies, Monitor& monitor) {
  const bool regrids = !options.coarsen.empty() || !options.resample.empty();
  // Labels go to the scan's own voxels first, and from there by majority, as the bone does.
  Geometry fine = prepared;
  if (regrids) {
    const ScanOptions uncoarsened{options.scan, options.voxel_size, options.crop};
    fine = prepare_scan(uncoarsened, monitor)->info().geometry;
  }
  std::unique_ptr<VolumeSource> over = open_volume(path);
  const Overlay grids =
      overlay(open_volume(options.scan)->info(), options, fine, over->info(), path);
  over = resliced(std::move(over), grids.over, grids.scan, copies);
  if (!regrids) return over;
  Vector3 ratio{};
  for (int axis = 0; axis < 3; ++axis) ratio[axis] = prepared.sides()[axis] / fine.sides()[axis];
  return (are_labels ? resampled_labels : resampled)(std::move(over), ratio);
}

}  // namespace

std::unique_ptr<VolumeSource> open_labels(const std::string& path, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  return open_over(path, true, options, prepared, copies, monitor);
}

std::unique_ptr<VolumeSource> open_values(const std::string& path, const ScanOptions& options,
                                          const Geometry& prepared, int copies, Monitor& monitor) {
  return open_over(path, false, options, prepared, copies, monitor);
}

ScanOptions with_labels_named(ScanOptions options, Monitor& monitor) {
  if (options.labels.empty() && (!options.coarsen.empty() || !options.resample.empty())) {
    const auto scan = prepare_scan({options.scan, options.voxel_size, options.crop}, monitor);
    options.labels =
        labels_within(*scan, voxels_with(*scan, {}, monitor), "with --materials the scan", monitor);
  }
  return options;
}

}  // namespace voxphys
