#include "bone/commands/homogenize.hpp"

#include <nlohmann/json.hpp>

#include "bone/commands/bone_loading.hpp"
#include "bone/commands/bone_surroundings.hpp"
#include "bone/model/filled_box.hpp"
#include "bone/model/outline.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "report/radial.hpp"

namespace voxphys {
namespace {

void report(const HomogenizeResult& result, JobRun& run) {
  if (!run.reports() || !run.ranks().is_root()) return;
  const Json json = result;
  Page page = start_report("Homogenisation",
                           fmt::format("The stiffness of the box under {} conditions.",
                                       result.periodic ? "periodic" : "FAIM's"),
                           json, {"youngs_moduli_MPa", "bone_volume_fraction"}, run);
  page.add_figures({{"directional_modulus.png", "Young's modulus along each direction.", [&] {
                       return draw_radial(DirectionalModulus(result.matrix.stiffness),
                                          "Young's modulus (MPa)");
                     }}});
  write_report(page, json, run);
}

/// Gives the model its box, and keeps the bone in it that carries load.
void choose_specimen(HomogenizeResult& result, Keep keep, ScanModel& scan, JobRun& run) {
  Model& model = scan.model;
  settle_fill(scan, std::nullopt, run);
  std::optional<Mask> stiff = find_stiff(scan, run.monitor());
  const Box& box = model.box =
      scan.takes_ends_as_is
          ? Box{{}, model.bone.shape()}
          : filled_box(model.bone, model.periodic, surroundings_of(scan, stiff, run.monitor()));
  const std::int64_t total = model.bone.count();
  keep_box(model.bone, box);
  if (stiff) keep_box(*stiff, box);
  result.volume_fraction =
      (stiff ? *stiff : model.bone).count() / (1.0 * box.extent(0) * box.extent(1) * box.extent(2));
  result.specimen = keep_crossing(model.bone, box,
                                  model.periodic ? Contact::kPeriodicFace : Contact::kFace, keep);
  result.specimen.dropped_voxels = total - result.specimen.voxels;
  for (int axis = 0; axis < 3; ++axis)
    result.size[axis] = model.voxel_size[axis] * box.extent(axis);
  if (same(box, {{}, model.bone.shape()})) return;
  run.add_notes({fmt::format(
      "The bone fills only x {}-{}, y {}-{}, z {}-{}, which was homogenised.", box.low[0],
      box.high[0] - 1, box.low[1], box.high[1] - 1, box.low[2], box.high[2] - 1)});
}

}  // namespace

OptionList describe(HomogenizeOptions& options) {
  return describe(options.model) +
         OptionList{
             option("periodic", options.periodic, "", "Periodic conditions, in place of FAIM's"),
             keep_option(options.keep),
         } +
         describe(options.solver) + describe(options.run);
}

HomogenizeResult homogenize(const HomogenizeOptions& options, Session& session) {
  HomogenizeOptions given = options;
  JobRun run("homogenize", describe(given), options.run, session);
  const Accuracy accuracy = accuracy_of(options.solver);
  ScanModel scan = read_model(options.model, run);
  Model& model = scan.model;
  HomogenizeResult result{.periodic = options.periodic, .voxel_size = model.voxel_size};
  model.periodic = options.periodic;
  choose_specimen(result, options.keep, scan, run);
  run.end_stage("pieces");
  result.matrix = homogenize(*start_analysis(model, options.solver, run, {.solves = 4}), accuracy);
  run.end_stage("solve");
  result.orthotropy = best_orthotropy(result.matrix.stiffness);
  report(result, run);
  run.finish(result);
  return result;
}

void to_json(Json& json, const HomogenizeResult& result) {
  const Orthotropy& orthotropy = result.orthotropy;
  json["conditions"] = result.periodic ? "periodic" : "FAIM";
  json["stiffness_matrix_MPa"] = result.matrix.stiffness;
  json["orthotropic_axes"] = orthotropy.axes;
  json["orthotropic_matrix_MPa"] = orthotropy.stiffness;
  json["orthotropic_misfit"] = orthotropy.misfit;
  const auto& constants = orthotropy.constants;
  json["youngs_moduli_MPa"] = constants ? Json(constants->moduli) : Json();
  json["shear_moduli_MPa"] = constants ? Json(constants->shear_moduli) : Json();
  json["poisson_ratios"] = constants ? Json(constants->poisson_ratios) : Json();
  json["elements"] = result.specimen.voxels;
  json["pieces"] = result.specimen.pieces;
  json["dropped_voxels"] = result.specimen.dropped_voxels;
  json["bone_volume_fraction"] = result.volume_fraction;
  json["voxel_size_mm"] = result.voxel_size;
  json["size_mm"] = result.size;
  json["iterations"] = result.matrix.iterations;
  json["estimated_error"] = result.matrix.estimated_error;
}

Command homogenize_command() {
  return command_of<HomogenizeOptions>(homogenize, "homogenize",
                                       "Find the 6 x 6 stiffness matrix of a box of bone",
                                       "voxphys homogenize cube.aim --modulus 6829 --out results");
}

}  // namespace voxphys
