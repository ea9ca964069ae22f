// voxphys plasticity: a mechanical test of a scan past yield.
#include <map>

#include "bone/commands/commands.hpp"
#include "bone/commands/plasticity_keys.hpp"
#include "bone/commands/plasticity_report.hpp"
#include "bone/commands/sketch.hpp"
#include "bone/commands/stages.hpp"
#include "bone/io/plastic_checkpoint.hpp"
#include "bone/plastic/plastic_fields.hpp"
#include "bone/plastic/yield_law.hpp"

namespace voxphys::physics::bone {
namespace {

/// The load steps of a usual test take as long as so many linear solves.
constexpr double kSolvesInYieldTest = 15;
/// More steps would be shorter than the shortest that a load path takes.
constexpr Range kStepCounts{.low = 1, .high = 10000};
/// Nothing is stronger than the stiffest matter is stiff, so a greater stress was meant in Pa.
constexpr Range kYieldStresses{.low = 0,
                               .high = kModulusRange.high,
                               .excludes_low = true,
                               .hint = "A stress is in MPa, not in Pa, unless its unit is written"};
/// The same holds for the stress and the modulus of a power law.
constexpr Range kYieldPowerTerms{
    .low = 0, .high = kModulusRange.high, .hint = "S and M are in MPa, not in Pa"};
/// Beyond these ratios the Drucker-Prager cone is too blunt for any bone.
constexpr Range kTensionRatios{.low = 0.1, .high = 10};
constexpr Range kYieldStrains{.low = 0,
                              .high = 0.2,
                              .excludes_low = true,
                              .excludes_high = true,
                              .hint = "It is a fraction, such as 0.007 for 0.7%"};
constexpr Range kOffsets{.low = 0,
                         .high = 0.1,
                         .excludes_low = true,
                         .excludes_high = true,
                         .hint = "It is a fraction, such as 0.002 for 0.2%"};
constexpr Range kHardenings{.low = 0,
                            .high = 1,
                            .excludes_high = true,
                            .hint = "It is a fraction of the modulus, such as 0.05"};

std::vector<Field> plastic_fields_of(const FieldOptions& options, PlasticCells& cells,
                                     const LoadCase& load) {
  const std::map<std::string, std::uint32_t> from_stress{{"stress", kStress},
                                                         {"von_mises", kVonMises},
                                                         {"sed", kEnergyDensity},
                                                         {"effective_strain", kEffectiveStrain}};
  std::vector<Field> fields = bone_fields(options, cells.analysis(), load, 1);
  for (Field& field : fields) {
    if (!from_stress.contains(field.name)) continue;
    field.values = [&cells, first = from_stress.at(field.name)](int component) {
      return stress_field(cells, first + component);
    };
  }
  if (is_chosen(options.fields, "plastic-strain")) {
    fields.push_back({"plastic_strain", Field::kScalar,
                      [&cells](int /*component*/) { return plastic_strain(cells); }});
  }
  return fields;
}

/// Unless the result keeps its outputs, the fields are computed from the test one at a time, and
/// the test ends before the report, whose pictures then take its place in memory.
Outputs plastic_outputs(const PlasticityResult& result, std::optional<YieldTest>& test,
                        const ScanModel& scan, const Loading& loading, const FieldOptions& options,
                        JobRun& run) {
  if (!run.gives_fields() || !test) {
    // Empty functions would say that the result has no outputs, rather than that it lost them.
    const auto unwanted = [](JobRun& /*run*/) {};
    return {unwanted, unwanted};
  }
  PlasticCells& cells = test->cells();
  const auto report = std::make_shared<PlasticityReport>(
      PlasticityReport{result, {}, keep_cells(cells.analysis(), scan.geometry), {}});
  if (run.reports()) {
    report->sketch = sketch_of(loading, scan, test->plan().sense());
    report->strain = plastic_strain(cells, 100);
  }
  std::vector<Field> fields = plastic_fields_of(options, cells, loading.mechanics.load);
  if (run.keeps()) fields = evaluated(std::move(fields));
  const auto volumes = field_writer(std::move(fields), options.field_format, report->cells);
  return {[report, volumes](JobRun& later) {
            if (OutputFolder* folder = later.folder()) {
              folder->write_text("curve.csv", curve_table(report->result));
            }
            volumes(later);
          },
          [report, spent = run.keeps() ? nullptr : &test](JobRun& later) {
            if (spent != nullptr) spent->reset();
            write_plasticity_report(*report, later);
          }};
}

}  // namespace
}  // namespace voxphys::physics::bone

namespace voxphys {

OptionList describe(PlasticityOptions& options) {
  namespace ours = physics::bone;
  YieldOptions& yield = options.yield;
  OptionList fields = describe(options.fields);
  fields.front().choices.insert(fields.front().choices.begin(), "plastic-strain");
  OptionList solver = describe(options.solver);
  solver.front().help = "The error of each load step's energy, against the work in that step";
  return describe(options.model) +
         grouped(
             "Yield",
             {
                 option("yield_stress", yield.yield_stress, quantity("MPA", "MPa"),
                        "The yield stress in compression")
                     .within(ours::kYieldStresses),
                 option("yield_strain", yield.yield_strain, quantity("STRAIN", "1"),
                        "That stress over each element's modulus")
                     .within(ours::kYieldStrains),
                 option(
                     "yield_power", yield.yield_power, quantity("S,M,P", "1"),
                     "That stress as S (E / M)^P, for an element of modulus E. S and M are in MPa")
                     .within(ours::kYieldPowerTerms),
                 option("tension_ratio", yield.tension_ratio, "RATIO",
                        "Yield in tension over yield in compression: 1 is von Mises, any other "
                        "Drucker-Prager")
                     .within(ours::kTensionRatios),
                 option("hardening", yield.hardening, quantity("FRACTION", "1"),
                        "The slope after yield in compression, over the modulus")
                     .within(ours::kHardenings),
             }) +
         describe(options.loading) +
         grouped(
             "Load steps",
             {
                 option("steps", options.steps, "N",
                        "End a load step at each of N equal parts. More are added where the curve "
                        "bends")
                     .within(ours::kStepCounts),
                 option("yield_offset", options.yield_offset, quantity("STRAIN", "1"),
                        "The lasting strain that defines the yield load")
                     .within(ours::kOffsets),
                 checkpoint_option(options.checkpoint_seconds),
             }) +
         fields + solver + describe(options.run);
}

PlasticityResult plasticity(const PlasticityOptions& options, Session& session) {
  namespace ours = physics::bone;
  PlasticityOptions given = options;
  JobRun run("plasticity", describe(given), options.run, session);
  const YieldLaw law = ours::yield_law_of(options.yield);
  ours::require_valid_steps(options);
  if (OutputFolder* folder = run.folder()) folder->file("curve.csv");
  ours::ScanModel scan = ours::read_model(options.model, run);
  ours::require_isotropy(scan.model);
  const ours::Loading loading = ours::prepare_loading(options.loading, scan, run);
  ours::require_prescribed_displacements(loading.mechanics.load);

  const SolverOptions solver = ours::for_load_steps(options.solver);
  const auto analysis = ours::start_analysis(
      scan.model, solver, run,
      {.solves = ours::kSolvesInYieldTest,
       .bytes_per_element = ours::plastic_bytes_per_element(scan.model, solver.method.precision)});
  std::optional<ours::YieldTest> test;
  test.emplace(*analysis, loading, law, options, ours::accuracy_of(solver));
  run.end_stage("solve");

  std::optional<ours::PlasticCheckpoint> checkpoint;
  if (options.run.out) {
    checkpoint.emplace(*options.run.out, test->fingerprint(),
                       CheckpointPolicy{options.checkpoint_seconds, options.run.overwrite},
                       run.ranks());
  }
  test->run(checkpoint ? &*checkpoint : nullptr, run.monitor());
  run.end_stage("load");

  PlasticityResult result = test->result();
  result.model = scan.record;
  run.add_notes(ours::curve_notes(result));
  run.end_stage("evaluate");
  run.finish(result, ours::plastic_outputs(result, test, scan, loading, options.fields, run));
  if (checkpoint) checkpoint->remove();
  return result;
}

Command plasticity_command() {
  return command_of(
      plasticity, "plasticity", "Load a bone past yield, for its load curve and ultimate load",
      "voxphys plasticity tibia.aim --modulus 8748 --yield-strain 0.007 --strain 0.02 --out "
      "results");
}

}  // namespace voxphys
