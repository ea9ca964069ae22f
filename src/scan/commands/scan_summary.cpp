#include "scan/commands/scan_summary.hpp"

#include "image/slabs.hpp"
#include "io/scan/formats.hpp"
#include "scan/held_voxels.hpp"

namespace voxphys {
namespace {

struct CalibrationLine {
  LinearMap map;
};

Keys describe(const CalibrationLine& line) {
  return {key("slope", line.map.slope, "", "The calibrated value of one stored unit"),
          key("intercept", line.map.intercept, "", "The calibrated value of a stored 0")};
}

struct CalibrationLines {
  Calibration maps;
};

Keys describe(const CalibrationLines& lines) {
  const auto line = [](const char* name, const std::optional<LinearMap>& map, const char* help) {
    return Key(
        key(name, CalibrationLine{map.value_or(LinearMap{})}, "", help).when(map.has_value()));
  };
  return {line("attenuation_per_cm", lines.maps.attenuation, "To the attenuation coefficient"),
          line("HU", lines.maps.hounsfield, "To Hounsfield units"),
          line("density_mgHA_per_ccm", lines.maps.density, "To the mineral density")};
}

}  // namespace

Keys describe(const ScanSummary& summary) {
  const VolumeInfo& info = summary.info;
  const Geometry& grid = info.geometry;
  const ScanStatistics& values = summary.statistics;
  return {
      key("format", info.format, "", "The format of the file that was read")
          .when(!info.format.empty()),
      key("shape", grid.shape, "", "The voxels along x, y and z").first(),
      key("voxel_size_mm", grid.voxel_size, "mm", "The sides of a voxel, if they are known")
          .or_null()
          .first(),
      key("origin_mm", grid.origin, "mm", "The centre of the first voxel, in DICOM's coordinates"),
      key("axes", grid.axes, "", "The directions of x, y and z, in DICOM's coordinates"),
      key("type", std::string(type_name(info.type)), "", "The type of the stored values"),
      key("min", values.min, "", "The lowest stored value"),
      key("max", values.max, "", "The highest stored value"),
      key("sum", values.sum, "", "The sum of the stored values"),
      key("nonzero_voxels", values.nonzero, "", "The voxels that are not 0"),
      key("nan_voxels", values.nans, "", "The voxels that are NaN, which the other keys leave out")
          .when(values.nans > 0),
      key("threshold", summary.threshold, "", "The threshold, as a stored value"),
      key("bone_volume_fraction", summary.volume_fraction, "",
          "The bone's share of the box, or of the mask")
          .first(),
      key("calibration", CalibrationLines{info.calibration}, "",
          "The lines from stored to calibrated values that the file gives"),
  };
}

ScanSummary summary_of(const VolumeInfo& info, const Statistics& statistics) {
  return {.info = info,
          .statistics = {.min = statistics.min,
                         .max = statistics.max,
                         .sum = statistics.sum,
                         .nonzero = statistics.nonzero,
                         .nans = statistics.nans}};
}

void add_segmentation(const Segmentation& segmentation, ScanSummary& summary) {
  summary.threshold = segmentation.threshold;
  summary.volume_fraction = segmentation.volume_fraction;
}

ScanSummary run_scan_job(const std::string& command, const OptionList& options,
                         const RunOptions& run, Session& session,
                         const std::function<ScanSummary(Monitor&)>& work) {
  JobRun job(command, options, run, session);
  ScanSummary summary = session.ranks.is_root() ? work(job.monitor()) : ScanSummary{};
  job.add_notes(summary.info.notes);
  if (job.keeps()) job.kept().scan = summary.scan;
  job.finish(summary);
  return summary;
}

void check_scan_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                       const RunOptions& run, const Session& session) {
  if (!output.empty()) return check_output(output, inputs, run.overwrite);
  if (!session.keeps_outputs) throw InputError("the name of the output file is empty");
}

ScanSummary write_scan(VolumeSource& source, VolumeSink& sink, Monitor& monitor) {
  const VoxelType type = source.info().type;
  Statistics statistics;
  for_each_slab(source, monitor, "writing", [&](std::int64_t, std::span<const std::byte> slab) {
    statistics.add(type, slab);
    sink.write(slab);
    return true;
  });
  sink.finish();
  ScanSummary summary = summary_of(source.info(), statistics);
  summary.info.format.clear();
  return summary;
}

ScanSummary write_scan(VolumeSource& source, const std::string& output, Monitor& monitor) {
  ScanSummary summary = write_scan(source, *create_volume(output, source.info()), monitor);
  for (const auto& note : losses_in(output, source.info())) summary.info.notes.push_back(note);
  summary.scan = with_steps({.scan = output});
  return summary;
}

ScanSummary hold_scan(VolumeSource& source, const std::optional<Scan>& origin, Monitor& monitor) {
  HeldVoxels voxels = copy_of(source, monitor);
  voxels.info.format.clear();
  ScanSummary summary = summary_of(voxels.info, measure_volume(*open_held(voxels), monitor));
  summary.scan =
      origin ? copy_as_scan(std::move(voxels), *origin) : scan_of(std::move(voxels), "<phantom>");
  return summary;
}

}  // namespace voxphys
