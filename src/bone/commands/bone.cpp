// voxphys bone: a linear mechanical test of a scan.
#include <cmath>
#include <numbers>

#include "bone/commands/commands.hpp"
#include "bone/commands/records.hpp"
#include "bone/commands/testing_machine.hpp"

namespace voxphys {
namespace {

/// Bone fails at well under a tenth, so a greater strain was meant as a percentage.
constexpr Range kCriticalStrains{.low = 0,
                                 .high = 0.1,
                                 .excludes_low = true,
                                 .excludes_high = true,
                                 .hint = "It is a fraction, such as 0.007 for 0.7%"};
constexpr Range kCriticalVolumes{.low = 0,
                                 .high = 1,
                                 .excludes_low = true,
                                 .excludes_high = true,
                                 .hint = "It is a fraction, such as 0.02 for 2%"};
/// At the default tolerance, a reaction is uncertain by more than this share of the largest one.
constexpr double kReactionNoise = 1e-5;
/// A share of the load is a difference of forces in single precision.
constexpr double kShareNoise = 1e-6;

OptionList failure_options(double& critical_strain, double& critical_volume) {
  const OptionList list{
      option("critical_strain", critical_strain, quantity("STRAIN", "1"),
             "The bone fails when the critical volume exceeds this effective strain")
          .within(kCriticalStrains),
      option("critical_volume", critical_volume, quantity("FRACTION", "1"),
             "That volume, as a share of the bone")
          .within(kCriticalVolumes),
  };
  return grouped("Failure", list);
}

Keys response_keys(const Solution& solution) {
  const Response response = solution.response.value_or(Response{});
  const bool rotates = solution.response && is_rotation(solution.test);
  const bool moves = solution.response && !rotates;
  const auto or_null = [&](Key each) { return std::move(each).when(moves).or_null(); };
  return Keys{
             or_null(key("stiffness_N_per_mm", response.stiffness, "N/mm",
                         "The force over the displacement of the top")
                         .first()),
             or_null(key("force_N", response.load, "N", "The force at this strain")),
             or_null(
                 key("failure_load_N", response.failure_load, "N",
                     "The force at which the bone fails, by Pistoia's or the preset's criterion")
                     .first()),
             key("pistoia_load_N", response.pistoia_load, "N",
                 "Pistoia's failure load, where a preset has another criterion"),
             or_null(key("apparent_modulus_MPa", response.apparent_modulus, "MPa",
                         "The force over the section and the strain")
                         .first()),
         } +
         when(moves, {key("section_mm2", response.section, "mm2",
                          "The mean section of the mask, or that of the box around the bone")
                          .detail(),
                      key("strain", response.amplitude, "", "The compression or the shear")}) +
         when(rotates,
              {key("rotational_stiffness_N_mm_per_rad", response.stiffness, "N mm/rad",
                   "The moment over the angle")
                   .first(),
               key("moment_N_mm", response.load, "N mm", "The moment at this angle").first(),
               key("failure_moment_N_mm", response.failure_load, "N mm",
                   "The moment at which the bone fails, by Pistoia's criterion")
                   .first(),
               key("angle_deg", response.amplitude * 180 / std::numbers::pi, "degrees",
                   "The angle between the ends")});
}

/// Reactions that the solver cannot tell from 0 are measured against the largest of all supports.
Key supports_key(const std::vector<SupportReaction>& supports) {
  double largest = 0;
  for (const SupportReaction& each : supports) {
    for (const double force : each.reaction) largest = std::max(largest, std::abs(force));
  }
  Key made = key("supports", supports, "", "The reaction of each support").when(!supports.empty());
  for (Value& row : made.value.items) row.members.back().round_off = kReactionNoise * largest;
  return made;
}

}  // namespace

Keys describe(const SupportReaction& support) {
  return {key("support", support.support, "", "The support as it was given"),
          key("reaction_N", support.reaction, "N", "Its force on the bone, along x, y and z")};
}

Keys describe(const LoadDisplacement& load) {
  return {key("load", load.load, "", "The load as it was given"),
          key("displacement_mm", load.displacement, "mm", "The mean displacement under it")};
}

Keys describe(const LabelResult& label) {
  const auto spread = [](const std::string& name, const Spread& values, const char* unit,
                         const std::string& what) {
    // Squares in single precision leave a deviation of this share where all values are equal.
    constexpr double kDeviationNoise = 1e-5;
    return Keys{key("mean_" + name, values.mean, unit, "The mean " + what),
                key("sd_" + name, values.deviation, unit, "The standard deviation of the " + what)
                    .zero_below(kDeviationNoise * values.mean)
                    .detail(),
                key("max_" + name, values.max, unit, "The maximum " + what).detail()};
  };
  const Value name = label.label == std::floor(label.label)
                         ? Value::of_integer(std::llround(label.label))
                         : Value::of_number(label.label);
  const auto [bottom, top] = label.load_shares.value_or(std::array<double, 2>{});
  return Keys{key("label", name, "", "The label").typed("float"),
              key("elements", label.elements, "", "Its voxels in the model")} +
         when(label.load_shares.has_value(),
              {key("load_share_bottom", bottom, "", "Its share of the load at the bottom")
                   .zero_below(kShareNoise),
               key("load_share_top", top, "", "Its share of the load at the top")
                   .zero_below(kShareNoise)}) +
         spread("sed_MPa", label.energy_density, "MPa", "strain energy density") +
         spread("von_mises_MPa", label.von_mises, "MPa", "von Mises stress") +
         spread("effective_strain", label.effective_strain, "", "effective strain");
}

Keys describe(const Solution& solution) {
  namespace ours = physics::bone;
  const SpecimenRecord& specimen = solution.specimen;
  const std::vector<double>& history = solution.history;
  // A custom test has no stiffness and no failure load, so other numbers come first.
  const auto first_if_custom = [&](Key each) {
    if (solution.test == Test::kCustom && !solution.response) each.prominence = Prominence::kFirst;
    return each;
  };
  return Keys{ours::test_key(solution.test),
              ours::axis_key(solution.axis).when(solution.response.has_value())} +
         response_keys(solution) +
         Keys{
             first_if_custom(key("strain_energy_N_mm", solution.strain_energy, "N mm",
                                 "The strain energy under this load")
                                 .detail()),
             first_if_custom(key("failure_factor", solution.failure_factor, "",
                                 "The factor on this load at which the bone fails")
                                 .detail()),
             supports_key(solution.supports),
             key("loads", solution.loads, "", "The displacement under each load")
                 .when(!solution.loads.empty()),
             key("labels", solution.labels, "", "What each label carries and bears")
                 .when(!solution.labels.empty()),
             ours::elements_key(specimen),
             ours::pieces_key(specimen),
             ours::dropped_voxels_key(specimen),
             key("dropped_pieces", specimen.dropped_pieces, "", "The separate pieces among that")
                 .detail(),
             first_if_custom(key("bone_volume_fraction", solution.volume_fraction, "",
                                 "BV/TV: the bone's share of the scan, or of the mask")),
             key("threshold", solution.threshold, "", "The threshold, in stored values").on_model(),
             ours::voxel_size_key(specimen),
             ours::size_key(specimen),
             key("iterations", history.size(), "", "The iterations of the solver").on_model(),
             key("estimated_error", history.empty() ? 0.0 : history.back(), "",
                 "The solver's relative error in the stiffness, without that of the mesh")
                 .detail(),
             key("history", history, "", "That estimate after each iteration").stored(),
             ours::precision_key(solution.precision),
         } +
         describe(solution.model);
}

OptionList describe(BoneOptions& options) {
  return describe(options.model) + describe(options.loading) +
         failure_options(options.critical_strain, options.critical_volume) +
         describe(options.fields) + describe(options.solver) + describe(options.run);
}

OptionList describe(SolveOptions& options) {
  return describe(options.loading) +
         failure_options(options.critical_strain, options.critical_volume) +
         describe(options.fields) +
         OptionList{option("out", options.out, output_file(), ""),
                    option("overwrite", options.overwrite, "", ""),
                    option("no_report", options.no_report, "", "")};
}

Solution bone(const BoneOptions& options, Session& session) {
  BoneOptions given = options;
  JobRun run("bone", describe(given), options.run, session);
  return physics::bone::TestingMachine().test(physics::bone::read_model(options.model, run),
                                              options, run);
}

Command bone_command() {
  return command_of(bone, "bone", "Find a bone's stiffness, strength and strain from its scan",
                    "voxphys bone radius.aim --modulus 6829 --out results");
}

}  // namespace voxphys
