#include "scan/commands/scan_summary.hpp"

#include <nlohmann/json.hpp>

#include "core/file_log.hpp"
#include "core/threads.hpp"
#include "core/timer.hpp"
#include "image/slabs.hpp"
#include "io/file/file.hpp"
#include "io/file/output_folder.hpp"
#include "io/scan/formats.hpp"
#include "io/scan/slices/slice_folder.hpp"
#include "job/job_energy.hpp"
#include "job/private_paths.hpp"

namespace voxphys {
namespace {

Json calibration_json(const Calibration& calibration) {
  Json json = Json::object();
  const auto add = [&](const char* key, const std::optional<LinearMap>& map) {
    if (map) json[key] = {{"slope", map->slope}, {"intercept", map->intercept}};
  };
  add("attenuation_per_cm", calibration.attenuation);
  add("HU", calibration.hounsfield);
  add("density_mgHA_per_ccm", calibration.density);
  return json;
}

}  // namespace

void to_json(Json& json, const ScanSummary& summary) {
  const Geometry& geometry = summary.info.geometry;
  const Statistics& statistics = summary.statistics;
  if (!summary.info.format.empty()) json["format"] = summary.info.format;
  json["shape"] = geometry.shape;
  json["voxel_size_mm"] = geometry.voxel_size ? Json(*geometry.voxel_size) : Json();
  json["origin_mm"] = geometry.origin;
  json["axes"] = geometry.axes;
  json["type"] = type_name(summary.info.type);
  json["min"] = statistics.min;
  json["max"] = statistics.max;
  json["sum"] = statistics.sum;
  json["nonzero_voxels"] = statistics.nonzero;
  if (statistics.nans > 0) json["nan_voxels"] = statistics.nans;
  if (summary.threshold) json["threshold"] = *summary.threshold;
  if (summary.volume_fraction) json["bone_volume_fraction"] = *summary.volume_fraction;
  json["calibration"] = calibration_json(summary.info.calibration);
}

ScanSummary run_scan_job(const std::string& command, const OptionList& options,
                         const RunOptions& run, Session& session,
                         const std::function<ScanSummary()>& work) {
  JobRun job(command, options, run, session);
  ScanSummary summary = session.ranks.is_root() ? work() : ScanSummary{};
  job.add_notes(summary.info.notes);
  job.finish(summary);
  return summary;
}

void check_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                  bool overwrite) {
  std::error_code absent;
  const Path folder = std::filesystem::absolute(output, absent).parent_path();
  for (const auto& input : inputs) {
    if (!input || !input->is_file()) continue;
    if (std::filesystem::equivalent(output, input->name(), absent)) {
      refuse(output, "is an input. Choose another name");
    }
    if (std::filesystem::equivalent(folder, input->name(), absent) && is_picture_name(output)) {
      refuse(output, "would lie among the slices that are read. Choose another folder");
    }
  }
  const OutputFile trial(output);  // Shows a missing folder before the work
  if (!overwrite && std::filesystem::exists(output, absent)) {
    refuse(output, "exists. Give --overwrite to replace it");
  }
}

ScanSummary write_scan(VolumeSource& source, VolumeSink& sink, Monitor& monitor) {
  ScanSummary summary{.info = source.info()};
  summary.info.format.clear();
  for_each_slab(source, monitor, "writing", [&](std::int64_t, std::span<const std::byte> slab) {
    summary.statistics.add(summary.info.type, slab);
    sink.write(slab);
    return true;
  });
  sink.finish();
  return summary;
}

ScanSummary write_scan(VolumeSource& source, const std::string& output, Monitor& monitor) {
  ScanSummary summary = write_scan(source, *create_volume(output, source.info()), monitor);
  for (const auto& note : losses_in(output, source.info())) summary.info.notes.push_back(note);
  return summary;
}

}  // namespace voxphys
