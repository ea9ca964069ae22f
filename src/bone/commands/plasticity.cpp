#include "bone/commands/plasticity.hpp"

#include <cmath>
#include <map>

#include "bone/commands/commands.hpp"
#include "bone/commands/plasticity_checkpoint.hpp"
#include "bone/commands/plasticity_report.hpp"
#include "bone/plastic/plastic_fields.hpp"
#include "bone/plastic/plastic_state.hpp"

namespace voxphys::physics::bone {
namespace {

/// The loosest tolerance of the elastic solve, which gives the stiffness.
constexpr double kElasticTolerance = 1e-6;
/// Below this tolerance the load steps need double precision.
constexpr double kSingleTolerance = 1e-6;
/// The strain at which a test gives up on reaching --force or --moment.
constexpr double kLargestStrain = 0.05;
constexpr double kMostSteps = 10000;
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
/// A curve that ends steeper than this share of its elastic slope has not levelled off.
constexpr double kLevelSlope = 0.05;

YieldLaw law_of(const YieldOptions& options) {
  const std::vector<double>& power = options.yield_power;
  if (options.yield_stress.has_value() + options.yield_strain.has_value() + !power.empty() != 1) {
    throw InputError("give the yield in one way: --yield-stress, --yield-strain or --yield-power");
  }
  YieldLaw law{.tension_ratio = options.tension_ratio, .hardening = options.hardening};
  if (options.yield_stress) {
    law.stress = *options.yield_stress;
  } else if (options.yield_strain) {
    law.stress = *options.yield_strain;
    law.exponent = 1;
  } else {
    if (power.size() != 3 || power[0] <= 0 || power[1] <= 0 || power[2] < 0 || power[2] > 4) {
      throw InputError(
          "--yield-power takes a positive stress and modulus in MPa and an exponent "
          "from 0 to 4, such as 57.4464,3814.4,1.3238");
    }
    law.stress = power[0];
    law.modulus = power[1];
    law.exponent = power[2];
  }
  return law;
}

void check_steps(const PlasticityOptions& options) {
  if (options.steps && (options.loading.force || options.loading.moment)) {
    throw InputError("--steps divides a deformation, and does not go with --force or --moment");
  }
}

void refuse_forces(const LoadCase& load) {
  if (load.force) {
    throw InputError(
        "plasticity moves supports and takes no loads, since no force can pass the "
        "ultimate load. Give a displacement, as in --support 'z=40 uz=-0.1'");
  }
}

/// The farthest that the load case moves a node in the directions that it holds, in mm.
double farthest_motion(const Analysis& analysis, const LoadCase& load) {
  double farthest = 0;
  for (std::uint32_t tile = 0; tile < analysis.grid().level.tile_count(); ++tile) {
    analysis.grid().visit_nodes(tile, [&](std::uint32_t /*node*/, const Index3& node) {
      if (load.fixed(node) == Vector3{}) return;
      const auto [x, y, z] = load.displacement(node);
      farthest = std::max(farthest, std::hypot(x, y, z));
    });
  }
  return analysis.ranks().reduced(farthest, Reduction::kMax);
}

/// In mm or radians.
struct Travels {
  /// Of the load case as it stands.
  double unit;
  /// At a strain of 1. Where ends turn, strain is their largest relative motion over the height.
  double gauge;
};

Travels travels_of(const Analysis& analysis, const Loading& loading) {
  const MechanicalTest& test = loading.mechanics;
  if (test.end_motion != 0 && !is_rotation(loading.test)) return {test.end_motion, test.end_motion};
  const Model& model = analysis.model();
  const double height = model.voxel_size[loading.axis] * model.box.extent(loading.axis);
  const double motion = farthest_motion(analysis, test.load);
  if (test.end_motion == 0) return {motion, height};
  return {test.end_motion, height / (loading.test == Test::kBending ? 2 * motion : motion)};
}

/// Runs the path to its end, from the checkpoint if there is one. The steps' vectors end with it.
void follow(PlasticityResult& result, PlasticCells& cells, const PathPlan& plan,
            const std::optional<Checkpoint>& checkpoint, const PlasticityOptions& options,
            JobRun& run) {
  LoadStep step(cells, run.monitor());
  LoadPath path(step, plan);
  if (checkpoint) checkpoint->restore(step, path, options.run.overwrite);
  result.resumed_steps = std::ssize(path.progress().curve) - 1;
  if (result.resumed_steps > 0) {
    run.monitor().note(fmt::format("Going on after load step {}.", result.resumed_steps));
  }
  for (Timer since_saving; !path.done();) {
    run.monitor().step("loading", path.fraction());
    path.advance();
    const double waited = run.ranks().reduced(since_saving.seconds(), Reduction::kMax);
    if (checkpoint && waited >= options.checkpoint_seconds) {
      checkpoint->save(step, path);
      since_saving.lap();
    }
  }
  result.curve = path.progress().curve;
  run.end_stage("load");
}

void evaluate(PlasticityResult& result, PlasticCells& cells, JobRun& run) {
  const Curve& curve = result.curve;
  result.yield = offset_yield(curve, result.offset);
  result.ultimate_load = std::ranges::max(curve, {}, &CurvePoint::load).load;
  double yielded = 0;
  double largest = 0;
  for (const double strain : plastic_strain(cells)) {
    yielded += strain > 0 ? 1 : 0;
    largest = std::max(largest, strain);
  }
  result.yielded_elements = std::llround(run.ranks().reduced(yielded));
  result.max_plastic_strain = run.ranks().reduced(largest, Reduction::kMax);
  if (!result.yield) run.add_notes({"The test ends before the yield point."});
  if (slope_before(curve, curve.size() - 1) > kLevelSlope * slope_before(curve, 1)) {
    run.add_notes({"The curve still rises: the ultimate load is that at the end of the test."});
  }
  run.end_stage("evaluate");
}

std::vector<Field> fields_of(const FieldOptions& options, PlasticCells& cells,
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

std::unique_ptr<Analysis> set_up(const Model& model, SolverOptions options, JobRun& run) {
  if (options.tolerance < kSingleTolerance) options.method.precision = Precision::kDouble;
  // The records, and two vectors beyond those of a linear solve.
  const double reals =
      double{kRecordFields} + 2 * 3.0 * count_nodes(model.bone) / model.bone.count();
  return start_analysis(model, options, run, {15, reals * real_bytes(options.method.precision)});
}

}  // namespace

OptionList describe(PlasticityOptions& options) {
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
                     .within(kPositive),
                 option("yield_strain", yield.yield_strain, quantity("STRAIN", "1"),
                        "That stress over each element's modulus")
                     .within(kYieldStrains),
                 option(
                     "yield_power", yield.yield_power, "S,M,P",
                     "That stress as S (E / M)^P, for an element of modulus E. S and M are in MPa"),
                 option("tension_ratio", yield.tension_ratio, "RATIO",
                        "Yield in tension over yield in compression: 1 is von Mises, any other "
                        "Drucker-Prager")
                     .within({.low = 0.1, .high = 10}),
                 option("hardening", yield.hardening, quantity("FRACTION", "1"),
                        "The slope after yield in compression, over the modulus")
                     .within(kHardenings),
             }) +
         describe(options.loading) +
         grouped(
             "Load steps",
             {
                 option("steps", options.steps, "N",
                        "End a load step at each of N equal parts. More are added where the curve "
                        "bends")
                     .within({.low = 1, .high = kMostSteps}),
                 option("yield_offset", options.yield_offset, quantity("STRAIN", "1"),
                        "The lasting strain that defines the yield load")
                     .within(kOffsets),
                 option("checkpoint_seconds", options.checkpoint_seconds, quantity("SECONDS", "s"),
                        "The least time between checkpoints in --out, from which the same command "
                        "goes on")
                     .within(kNotNegative),
             }) +
         fields + solver + describe(options.run);
}

PlasticityResult plasticity(const PlasticityOptions& options, Session& session) {
  PlasticityOptions given = options;
  JobRun run("plasticity", describe(given), options.run, session);
  const YieldLaw law = law_of(options.yield);
  check_steps(options);
  const Accuracy accuracy = accuracy_of(options.solver);
  if (OutputFolder* folder = run.folder()) folder->file("curve.csv");
  ScanModel scan = read_model(options.model, run);
  require_isotropy(scan.model);
  const Loading loading = prepare_loading(options.loading, scan, run);
  const LoadCase& load = loading.mechanics.load;
  refuse_forces(load);
  const auto analysis = set_up(scan.model, options.solver, run);
  const Convergence elastic =
      analysis->solve(load, {.tolerance = std::min(accuracy.tolerance, kElasticTolerance),
                             .max_iterations = accuracy.max_iterations});
  run.end_stage("solve");

  const auto [unit, gauge] = travels_of(*analysis, loading);
  const auto target = options.loading.force ? options.loading.force : options.loading.moment;
  const double sense = std::copysign(1, target.value_or(loading.amplitude));
  const PathPlan plan{
      .solved_travel = sense * unit,
      .stiffness = elastic.energy / (unit * unit),
      .travel = target ? kLargestStrain * gauge : std::abs(loading.amplitude) * unit,
      .load = target ? std::optional(std::abs(*target)) : std::nullopt,
      .steps = options.steps,
      .offset = options.yield_offset * gauge,
      .tolerance = accuracy.tolerance,
      .max_iterations = accuracy.max_iterations};
  auto cells = std::make_unique<PlasticCells>(*analysis, law);
  std::optional<Checkpoint> checkpoint;
  if (options.run.out) {
    const std::array settings{sense * plan.travel, plan.load.value_or(0),
                              1.0 * plan.steps.value_or(0), plan.tolerance};
    checkpoint.emplace(*options.run.out, fingerprint(*cells, load, settings), run.ranks());
  }
  PlasticityResult result{.test = loading.test,
                          .axis = loading.axis,
                          .law = law,
                          .specimen = loading.specimen,
                          .voxel_size = scan.model.voxel_size,
                          .gauge = gauge,
                          .offset = plan.offset,
                          .precision = analysis->precision(),
                          .model = scan.record};
  follow(result, *cells, plan, checkpoint, options, run);
  result.curve[1].iterations = std::ssize(elastic.history);
  evaluate(result, *cells, run);
  if (OutputFolder* folder = run.folder()) folder->write_text("curve.csv", curve_table(result));
  write_fields(fields_of(options.fields, *cells, load), options.fields.field_format,
               analysis->grid(), scan.model.bone, scan.geometry, run);
  Array<float> strains = plastic_strain(*cells);
  // The report's pictures take the place of the records in memory.
  cells.reset();
  write_plasticity_report(result, scan, loading, sense, std::move(strains), *analysis, run);
  run.finish(result);
  if (checkpoint) checkpoint->remove();
  return result;
}

}  // namespace voxphys::physics::bone

namespace voxphys {

Command plasticity_command() {
  return command_of(
      physics::bone::plasticity, "plasticity",
      "Load a bone past yield, for its load curve and ultimate load",
      "voxphys plasticity tibia.aim --modulus 8748 --yield-strain 0.007 --strain 0.02 --out "
      "results");
}

}  // namespace voxphys
