#include "bone/commands/export.hpp"

#include <nlohmann/json.hpp>

#include "bone/commands/bone_solver.hpp"
#include "bone/model/given_load.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {
namespace {

constexpr double kDeckBytesPerElement = 40;

/// The platens are moved, so a given force or moment takes a solve to find how far.
double amplitude_of(const Loading& loading, const LoadingOptions& options, const Model& model,
                    JobRun& run) {
  const auto given = options.force ? options.force : options.moment;
  if (!given) return loading.amplitude;
  const Convergence found = start_analysis(model, {}, run)->solve(loading.mechanics.load, {});
  run.end_stage("solve");
  return *given * loading.mechanics.travel / found.energy;
}

}  // namespace

OptionList describe(ExportOptions& options) {
  return describe(options.model) +
         OptionList{positional(option("output", options.output, output_file(), "An .inp file"))} +
         describe(options.loading) + describe(options.run);
}

ExportResult export_deck(const ExportOptions& options, Session& session) {
  ExportOptions given = options;
  JobRun run("export", describe(given), options.run, session);
  if (!lower_case(options.output).ends_with(".inp")) {
    refuse(options.output, "names no format that a model is written in. End it in .inp");
  }
  const ScanOptions& input = options.model.scan;
  if (run.ranks().is_root()) {
    check_output(options.output, {input.scan, input.mask, options.model.regions},
                 options.run.overwrite);
  }
  ScanModel scan = read_model(options.model, run);
  const Loading loading = prepare_loading(options.loading, scan, run);
  const LoadCase load =
      scaled(loading.mechanics.load, amplitude_of(loading, options.loading, scan.model, run));
  ExportResult result{.test = loading.test, .dropped_voxels = loading.specimen.dropped_voxels};
  if (run.ranks().is_root()) {
    require_memory(kDeckBytesPerElement * loading.specimen.voxels, "Writing the deck",
                   "Crop or coarsen the scan.");
    result.counts = write_abaqus_deck(options.output, scan.model, load,
                                      loading.mechanics.platens.get(), run.monitor());
  }
  run.end_stage("write");
  run.finish(result);
  return result;
}

void to_json(Json& json, const ExportResult& result) {
  json["test"] = test_names()[static_cast<std::size_t>(result.test)];
  json["elements"] = result.counts.elements;
  json["nodes"] = result.counts.nodes;
  json["materials"] = result.counts.materials;
  json["pins"] = result.counts.pins;
  json["dropped_voxels"] = result.dropped_voxels;
}

Command export_command() {
  return command_of(export_deck, "export",
                    "Write a bone model and its test as a deck for Abaqus or CalculiX",
                    "voxphys export biopsy.aim biopsy.inp --modulus 6829 --test uniaxial");
}

}  // namespace voxphys
