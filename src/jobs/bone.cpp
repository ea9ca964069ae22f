#include "jobs/bone.hpp"

#include <cmath>

#include "grid/transport.hpp"
#include "jobs/bone_report.hpp"

namespace voxphys {
namespace {

/// `energy` is u'Ku at an amplitude of 1. Its error is of second order, unlike that of a reaction.
Response response_of(double energy, const Loading& loading, const LoadingOptions& options,
                     const Model& model) {
  const double travel = loading.mechanics.travel;
  Response response{.stiffness = energy / (travel * travel), .amplitude = loading.amplitude};
  if (const auto given = options.force ? options.force : options.moment) {
    response.amplitude = *given / (response.stiffness * travel);
  }
  response.load = response.stiffness * travel * std::abs(response.amplitude);
  response.apparent_modulus = energy;
  for (int axis = 0; axis < 3; ++axis) {
    response.apparent_modulus /= model.voxel_size[axis] * model.box.extent(axis);
  }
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

void check_criterion(const BoneOptions& options) {
  if (options.critical_strain <= 0 || options.critical_strain >= 1 ||
      options.critical_volume <= 0 || options.critical_volume >= 1) {
    throw InputError("--critical-strain and --critical-volume are fractions between 0 and 1");
  }
}

}  // namespace

OptionList describe(BoneOptions& options) {
  return describe(options.model) + describe(options.loading) +
         grouped(
             "Failure",
             {
                 option("critical_strain", options.critical_strain, quantity("STRAIN", "1"),
                        "The bone fails when the critical volume exceeds this effective strain"),
                 option("critical_volume", options.critical_volume, quantity("FRACTION", "1"),
                        "That volume, as a share of the bone"),
             }) +
         describe(options.fields) + describe(options.solver) + describe(options.run);
}

BoneResult bone(const BoneOptions& options, Session& session) {
  BoneOptions given = options;
  JobRun run("bone", describe(given), options.run, session);
  check_criterion(options);
  Accuracy accuracy = accuracy_of(options.solver);
  accuracy.displacements =
      (run.gives_fields() && options.fields.wants("displacement")) || !options.loading.load.empty();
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
    result.response = response_of(convergence.energy, loading, options.loading, model);
  }
  const double factor = result.response ? result.response->amplitude : 1;
  result.strain_energy = convergence.energy * factor * factor / 2;
  result.failure_factor = options.critical_strain / std::abs(factor) /
                          analysis->strain_exceeded_by(options.critical_volume);
  if (result.response)
    result.response->failure_load = result.failure_factor * result.response->load;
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
  return {"bone", "Find a bone's stiffness, strength and strain from its scan",
          "voxphys bone radius.aim --modulus 6829 --out results", job_of(bone)};
}

}  // namespace voxphys
