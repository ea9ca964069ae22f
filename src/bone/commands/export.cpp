// voxphys export: the model and test of `bone` as an Abaqus deck.
#include "bone/commands/commands.hpp"
#include "bone/commands/records.hpp"
#include "bone/commands/stages.hpp"
#include "bone/io/abaqus_deck.hpp"
#include "bone/model/given_load.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys::physics::bone {
namespace {

/// The numbering of the nodes and the table of the elements, while the deck is written.
constexpr double kDeckBytesPerElement = 40;

/// The platens are moved, so a given force or moment takes a solve to find how far.
double amplitude_of(const Loading& loading, const LoadingOptions& options, const Model& model,
                    JobRun& run) {
  const auto given = options.force ? options.force : options.moment;
  if (!given) return loading.amplitude;
  const Convergence found = start_analysis(model, {}, run)->solve(loading.mechanics.load, {});
  run.end_stage("solve");
  return *given * loading.mechanics.end_motion / found.energy;
}

}  // namespace

}  // namespace voxphys::physics::bone

namespace voxphys {

OptionList describe(ExportOptions& options) {
  return describe(options.model) +
         OptionList{positional(option("output", options.output, output_file(), "An .inp file"))} +
         describe(options.loading) + describe(options.run);
}

Keys describe(const ExportResult& result) {
  const DeckCounts& counts = result.counts;
  return Keys{
             physics::bone::test_key(result.test),
             key("elements", counts.elements, "", "The elements in the deck").first(),
             key("nodes", counts.nodes, "", "Its nodes").first(),
             key("materials", counts.materials, "", "Its materials").first(),
             key("pins", counts.pins, "",
                 "The directions that are held only to stop a body from drifting"),
             physics::bone::dropped_voxels_key(result.specimen),
         } +
         describe(result.model) + Keys{physics::bone::pieces_key(result.specimen)};
}

ExportResult export_deck(const ExportOptions& options, Session& session) {
  namespace ours = physics::bone;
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
  ours::ScanModel scan = ours::read_model(options.model, run);
  const ours::Loading loading = ours::prepare_loading(options.loading, scan, run);
  const ours::LoadCase load = ours::scaled(
      loading.mechanics.load, ours::amplitude_of(loading, options.loading, scan.model, run));
  ExportResult result{.test = loading.test,
                      .specimen = ours::record_of(loading.specimen, scan.model),
                      .model = scan.record};
  if (run.ranks().is_root()) {
    require_memory(ours::kDeckBytesPerElement * loading.specimen.voxels, "Writing the deck",
                   "Crop or coarsen the scan.");
    result.counts = ours::write_abaqus_deck(options.output, scan.model, load,
                                            loading.mechanics.platens.get(), run.monitor());
  }
  run.end_stage("write");
  run.finish(result);
  return result;
}

Command export_command() {
  return command_of(export_deck, "export",
                    "Write a bone model and its test as a deck for Abaqus or CalculiX",
                    "voxphys export biopsy.aim biopsy.inp --modulus 6829 --test uniaxial");
}

}  // namespace voxphys
