#include "bone/commands/bone.hpp"

#include <cmath>
#include <numeric>

#include "bone/commands/bone_presets.hpp"
#include "bone/commands/bone_report.hpp"
#include "bone/model/end_caps.hpp"
#include "bone/model/partial_ends.hpp"
#include "engine/grid/transport.hpp"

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

/// In mm2. End caps may stand out of a mask, so its empty slices do not count.
double section_of(const ScanModel& scan, int axis) {
  const Box& box = scan.model.box;
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  const double face = scan.model.voxel_size[a] * scan.model.voxel_size[b];
  if (!scan.mask) return face * box.extent(a) * box.extent(b);
  std::vector<double> areas = slice_areas(*scan.mask, box, axis);
  std::erase(areas, 0.0);
  return face * std::reduce(areas.begin(), areas.end()) / areas.size();
}

/// `energy` is u'Ku at an amplitude of 1. Its error is of second order, unlike that of a reaction.
Response response_of(double energy, const Loading& loading, const LoadingOptions& options,
                     const ScanModel& scan) {
  const double travel = loading.mechanics.travel;
  Response response{.stiffness = energy / (travel * travel), .amplitude = loading.amplitude};
  if (const auto given = options.force ? options.force : options.moment) {
    response.amplitude = *given / (response.stiffness * travel);
  }
  response.load = response.stiffness * travel * std::abs(response.amplitude);
  const double height = scan.model.voxel_size[loading.axis] * scan.model.box.extent(loading.axis);
  response.section = section_of(scan, loading.axis);
  response.apparent_modulus = energy / (response.section * height);
  return response;
}

void add_supports(BoneResult& result, Analysis& analysis, const Loading& loading) {
  const auto name = [](const std::vector<Support>& supports, const std::vector<Vector3>& values) {
    std::vector<std::pair<std::string, Vector3>> named;
    named.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) named.emplace_back(supports[i].text, values[i]);
    return named;
  };
  if (!loading.supports.empty()) {
    result.supports =
        name(loading.supports, reactions(analysis, loading.mechanics.load, loading.supports));
  }
  if (!loading.loads.empty())
    result.loads = name(loading.loads, deflections(analysis, loading.loads));
}

/// Gives the result its failure load: Pistoia's or, in compression, the one that a preset defines.
void add_strength(BoneResult& result, double pistoia_factor, const ScanModel& scan) {
  result.failure_factor = result.pistoia_factor = pistoia_factor;
  if (!result.response) return;
  Response& response = *result.response;
  response.failure_load = pistoia_factor * response.load;
  const auto strain = scan.preset ? find_preset(*scan.preset).crawford_strain : std::nullopt;
  constexpr std::array kCompressions{Test::kFreeTop, Test::kAxial, Test::kUniaxial,
                                     Test::kConfined};
  if (!strain || response.amplitude < 0 || std::ranges::count(kCompressions, result.test) == 0)
    return;
  const double height = scan.recipe.caps->seat_slices * result.voxel_size[result.axis];
  response.pistoia_load =
      std::exchange(response.failure_load, *strain * response.stiffness * height);
  result.failure_factor = response.failure_load / response.load;
}

}  // namespace

OptionList describe(BoneOptions& options) {
  return describe(options.model) + describe(options.loading) +
         grouped("Failure",
                 {
                     option("critical_strain", options.critical_strain, quantity("STRAIN", "1"),
                            "The bone fails when the critical volume exceeds this effective strain")
                         .within(kCriticalStrains),
                     option("critical_volume", options.critical_volume, quantity("FRACTION", "1"),
                            "That volume, as a share of the bone")
                         .within(kCriticalVolumes),
                 }) +
         describe(options.fields) + describe(options.solver) + describe(options.run);
}

BoneResult bone(const BoneOptions& options, Session& session) {
  BoneOptions given = options;
  JobRun run("bone", describe(given), options.run, session);
  Accuracy accuracy = accuracy_of(options.solver);
  accuracy.displacements =
      (run.gives_fields() && options.fields.wants("displacement")) || !options.loading.load.empty();
  accuracy.reactions = !options.loading.support.empty();
  ScanModel scan = read_model(options.model, run);
  const Loading loading = prepare_loading(options.loading, scan, run);
  const Model& model = scan.model;
  const auto analysis = start_analysis(model, options.solver, run);
  const Convergence convergence = analysis->solve(loading.mechanics.load, accuracy);
  run.end_stage("solve");

  BoneResult result{.test = loading.test,
                    .axis = loading.axis,
                    .specimen = loading.specimen,
                    .voxel_size = model.voxel_size,
                    .volume_fraction = scan.volume_fraction,
                    .threshold = scan.threshold,
                    .history = convergence.history,
                    .precision = analysis->precision()};
  if (loading.mechanics.travel != 0) {
    result.response = response_of(convergence.energy, loading, options.loading, scan);
  }
  const double factor = result.response ? result.response->amplitude : 1;
  result.strain_energy = convergence.energy * factor * factor / 2;
  const double strain = std::abs(factor) * analysis->strain_exceeded_by(options.critical_volume);
  add_strength(result, options.critical_strain / strain, scan);
  add_supports(result, *analysis, loading);
  if (scan.regions) {
    const bool has_ends = loading.mechanics.platens && loading.test != Test::kSymmetricShear;
    result.labels =
        label_results(*analysis, read_cells(analysis->grid(), *scan.regions, run.monitor()), factor,
                      has_ends ? &loading.mechanics : nullptr, loading.axis);
  }
  run.end_stage("evaluate");
  write_fields(bone_fields(options.fields, *analysis, loading.mechanics.load, factor),
               options.fields.field_format, analysis->grid(), model.bone, scan.geometry, run);
  write_bone_report(options, result, scan, loading, *analysis, factor, run);
  run.finish(result);
  return result;
}

Command bone_command() {
  return command_of(bone, "bone", "Find a bone's stiffness, strength and strain from its scan",
                    "voxphys bone radius.aim --modulus 6829 --out results");
}

}  // namespace voxphys
