#include "flow/commands/scan_pores.hpp"

#include <fmt/format.h>

#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"

namespace voxphys::physics::flow {
namespace {

Mask whole_specimen(const VolumeInfo& info) {
  if (info.region) return *info.region;
  const auto [width, height, depth] = info.geometry.shape;
  Mask all(info.geometry.shape);
  for (std::int64_t row = 0; row < height * depth; ++row) {
    all.set_run(0, width, row % height, row / height);
  }
  return all;
}

Mask by_threshold(VolumeSource& scan, const ScanOptions& options, std::int64_t label,
                  Monitor& monitor) {
  if (label != 0 && label != 1) {
    throw InputError("with --threshold, --pore is 1 for what lies above it, or 0 for the rest");
  }
  Mask above = segment(scan, options, monitor).bone;
  if (label == 1) return above;
  Mask below = whole_specimen(scan.info());
  subtract(below, above);
  return below;
}

Mask by_label(VolumeSource& scan, std::int64_t label, Monitor& monitor) {
  const VolumeInfo& info = scan.info();
  Mask pores(info.geometry.shape);
  Mask higher(info.geometry.shape);
  LabelCensus census;
  for_each_slab(scan, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(info, z, slab, static_cast<double>(label) - 0.5, pores);
    mark_voxels(info, z, slab, static_cast<double>(label) + 0.5, higher);
    census.add(info.type, slab);
    return !census.is_grey();
  });
  if (census.is_grey()) {
    throw InputError(
        "the scan holds grey values. Give --threshold, and --pore 0 for what lies below it");
  }
  subtract(pores, higher);
  if (pores.count() == 0) {
    std::vector<double> labels = census.labels();
    std::ranges::sort(labels);
    throw InputError("no voxel has the label {} of --pore. The scan's labels are {}", label,
                     fmt::join(labels, ", "));
  }
  return pores;
}

}  // namespace

PoreSpace read_pores(VolumeSource& scan, const ScanOptions& options, std::int64_t label,
                     Monitor& monitor) {
  const VolumeInfo& info = scan.info();
  return {options.threshold ? by_threshold(scan, options, label, monitor)
                            : by_label(scan, label, monitor),
          info.region ? info.region->count() : info.geometry.voxels()};
}

}  // namespace voxphys::physics::flow
