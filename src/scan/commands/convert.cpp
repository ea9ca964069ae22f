#include "image/convert.hpp"

#include "core/text.hpp"
#include "io/vtk/vtk_cells.hpp"
#include "scan/commands/commands.hpp"
#include "scan/commands/scan_summary.hpp"
#include "scan/recipe.hpp"

namespace voxphys {
namespace {

VoxelType type_named(const std::string& name) {
  const auto* found = std::find(kTypeNames.begin(), kTypeNames.end(), name);
  if (found == kTypeNames.end()) throw InputError("'{}' is no voxel type", name);
  return static_cast<VoxelType>(found - kTypeNames.begin());
}

std::unique_ptr<VolumeSource> with_values(std::unique_ptr<VolumeSource> scan,
                                          const ConvertOptions& options, Monitor& monitor) {
  VolumeInfo info = scan->info();
  LinearMap map;
  if (options.values) {
    map = calibration_to(*options.values, *scan, monitor);
    info.calibration = {};
    if (info.padding) {
      const auto [low, high] = std::minmax({map((*info.padding)[0]), map((*info.padding)[1])});
      info.padding = {low, high};
    }
    info.type = VoxelType::kFloat32;
  }
  if (options.type) info.type = type_named(*options.type);
  if (options.keep_log) {
    info.scanner_log = open_source(recipe_of(options.scan))->info().scanner_log;
  }
  return redescribed(converted(std::move(scan), info.type, map), info);
}

/// The scan's values, or with a threshold 0 and 1.
ScanSummary write_volume(const ConvertOptions& options, Monitor& monitor) {
  auto scan = prepare_scan(options.scan, monitor);
  Segmentation segmentation;
  if (options.scan.threshold) {
    if (options.values) throw InputError("--threshold writes 0 and 1, which have no --values");
    segmentation = segment(*scan, options.scan, monitor);
    scan = binary_source(std::move(segmentation.bone), scan->info());
  }
  scan = with_values(std::move(scan), options, monitor);
  ScanSummary summary = options.output.empty() ? hold_scan(*scan, with_steps(options.scan), monitor)
                                               : write_scan(*scan, options.output, monitor);
  if (options.scan.threshold) add_segmentation(segmentation, summary);
  return summary;
}

/// Only the bone's voxels, each with the scan's value.
ScanSummary write_cells(const ConvertOptions& options, Monitor& monitor) {
  auto scan = open_scan(options.scan, monitor);
  const Segmentation segmentation = segment(*scan, options.scan, monitor);
  scan = converted(with_values(std::move(scan), options, monitor), VoxelType::kFloat32);
  VtkCells file(options.output, segmentation.bone, scan->info().geometry, {{"value"}});
  ScanSummary summary = write_scan(*scan, *file.sink(0), monitor);
  file.finish();
  add_segmentation(segmentation, summary);
  return summary;
}

}  // namespace

OptionList describe(ConvertOptions& options) {
  Option type = option("type", options.type, "", "Store the voxels as this, rounded if need be");
  type.choices.assign(kTypeNames.begin(), kTypeNames.end());
  return describe(options.scan) +
         OptionList{
             positional(option("output", options.output, output_file(),
                               "A .nii.gz, .nii, .mha, .nrrd, .tif, .aim or .vtu file")),
             option("values", options.values, "HU|mgHA",
                    "Write calibrated values, not stored ones"),
             type,
             option("keep_log", options.keep_log, "",
                    "From AIM to AIM, copy the processing log, which can name the patient"),
         } +
         describe(options.run);
}

ScanSummary convert(const ConvertOptions& options, Session& session) {
  ConvertOptions given = options;
  return run_scan_job("convert", describe(given), options.run, session, [&](Monitor& monitor) {
    check_scan_output(options.output, {options.scan.scan, options.scan.mask}, options.run, session);
    const bool cells = lower_case(options.output).ends_with(".vtu");
    return (cells ? write_cells : write_volume)(options, monitor);
  });
}

Command convert_command() {
  return command_of(convert, "convert",
                    "Write a scan in another format, prepared or segmented if asked",
                    "voxphys convert radius.isq bone.nii.gz --smooth 0.8 --threshold 320mgHA");
}

}  // namespace voxphys
