#include "scan/commands/convert.hpp"

#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/mask_source.hpp"
#include "io/scan/formats.hpp"
#include "io/vtk/vtk_cells.hpp"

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
    info.type = VoxelType::kFloat32;
  }
  if (options.type) info.type = type_named(*options.type);
  if (options.keep_log)
    info.scanner_log = options.scan.scan.open(reading_of(options.scan))->info().scanner_log;
  return redescribed(converted(std::move(scan), info.type, map), info);
}

/// The scan's values, or with a threshold 0 and 1.
ScanSummary write_volume(const ConvertOptions& options, Monitor& monitor) {
  auto scan = prepare_scan(options.scan, monitor);
  if (!options.scan.threshold) {
    return write_scan(*with_values(std::move(scan), options, monitor), options.output, monitor);
  }
  if (options.values) throw InputError("--threshold writes 0 and 1, which have no --values");
  Segmentation segmentation = segment(*scan, options.scan, monitor);
  scan = with_values(mask_source(std::move(segmentation.bone), scan->info()), options, monitor);
  ScanSummary summary = write_scan(*scan, options.output, monitor);
  summary.add(segmentation);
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
  summary.add(segmentation);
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
  return run_scan_job("convert", describe(given), options.run, session, [&] {
    check_output(options.output, {options.scan.scan, options.scan.mask}, options.run.overwrite);
    const bool cells = lower_case(options.output).ends_with(".vtu");
    return (cells ? write_cells : write_volume)(options, session.monitor);
  });
}

Command convert_command() {
  return command_of(convert, "convert",
                    "Write a scan in another format, prepared or segmented if asked",
                    "voxphys convert radius.isq bone.nii.gz --smooth 0.8 --threshold 320mgHA");
}

}  // namespace voxphys
