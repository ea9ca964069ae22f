// voxphys homogenize: the stiffness matrix of a box of bone.
#include "bone/commands/commands.hpp"
#include "bone/commands/records.hpp"
#include "bone/commands/stages.hpp"
#include "bone/elastic/homogenization.hpp"
#include "bone/setup/box_specimen.hpp"
#include "job/job_report.hpp"
#include "report/radial.hpp"

namespace voxphys {
namespace {

/// Entries below this share of a matrix's largest are the round-off of single precision.
constexpr double kMatrixNoise = 1e-6;
/// Six solves to a loose tolerance take about as long as this many ordinary ones.
constexpr double kHomogenizationSolves = 4;

void write_homogenization_report(const Stiffness& stiffness, bool is_periodic, JobRun& run) {
  if (!run.ranks().is_root()) return;
  Page page = start_report("Homogenisation",
                           fmt::format("The stiffness of the box under {} conditions.",
                                       is_periodic ? "periodic" : "FAIM's"),
                           run);
  page.add_figures({{"directional_modulus.png", "Young's modulus along each direction.", [&] {
                       return draw_radial(physics::bone::DirectionalModulus(stiffness),
                                          "Young's modulus (MPa)");
                     }}});
  write_report(page, run);
}

}  // namespace

OptionList describe(HomogenizeOptions& options) {
  return describe(options.model) +
         OptionList{
             option("periodic", options.periodic, "", "Periodic conditions, in place of FAIM's"),
             physics::bone::keep_option(options.keep),
         } +
         describe(options.solver) + describe(options.run);
}

Keys describe(const HomogenizeResult& result) {
  namespace ours = physics::bone;
  const Orthotropy& orthotropy = result.orthotropy;
  const EngineeringConstants constants = orthotropy.constants.value_or(EngineeringConstants{});
  const auto constant = [&](Key each) {
    return std::move(each).when(orthotropy.constants.has_value()).or_null().first();
  };
  return Keys{
             key("conditions", std::string(result.periodic ? "periodic" : "FAIM"), "",
                 "The boundary conditions"),
             key("stiffness_matrix_MPa", result.matrix.stiffness, "MPa",
                 "The apparent stiffness, in the order xx, yy, zz, yz, zx, xy"),
             key("orthotropic_axes", orthotropy.axes, "",
                 "The axes in which it is most nearly orthotropic"),
             key("orthotropic_matrix_MPa", orthotropy.stiffness, "MPa",
                 "The stiffness in those axes"),
             key("orthotropic_misfit", orthotropy.misfit, "",
                 "The share of it that is not orthotropic")
                 .zero_below(kMatrixNoise),
             constant(key("youngs_moduli_MPa", constants.moduli, "MPa",
                          "Young's moduli along those axes")),
             constant(key("shear_moduli_MPa", constants.shear_moduli, "MPa",
                          "The shear moduli of the planes 23, 31 and 12")),
             constant(key("poisson_ratios", constants.poisson_ratios, "",
                          "Poisson's ratios 23, 31 and 12")
                          .zero_below(kMatrixNoise)),
             ours::elements_key(result.specimen),
             ours::pieces_key(result.specimen),
             ours::dropped_voxels_key(result.specimen),
             key("bone_volume_fraction", result.volume_fraction, "",
                 "BV/TV: the bone's share of the box"),
             ours::voxel_size_key(result.specimen),
             ours::size_key(result.specimen),
             key("iterations", result.matrix.iterations, "", "The iterations of all six solves")
                 .on_model(),
             key("estimated_error", result.matrix.estimated_error, "",
                 "The solver's largest relative error on the diagonal, without that of the mesh")
                 .on_model(),
         } +
         describe(result.model);
}

HomogenizeResult homogenize(const HomogenizeOptions& options, Session& session) {
  namespace ours = physics::bone;
  HomogenizeOptions given = options;
  JobRun run("homogenize", describe(given), options.run, session);
  ours::ScanModel scan = ours::read_model(options.model, run);
  scan.model.periodic = options.periodic;
  const ours::Specimen specimen = ours::mount_box(options.keep, scan, run.monitor());
  run.add_notes(scan.notes);
  run.end_stage("pieces");
  HomogenizeResult result{.periodic = options.periodic,
                          .specimen = ours::record_of(specimen, scan.model),
                          .volume_fraction = scan.volume_fraction,
                          .model = scan.record};
  const ours::Accuracy accuracy = ours::accuracy_of(options.solver);
  const ours::Effort effort{
      .solves = kHomogenizationSolves,
      .ends_in_double = ours::ends_in_double(scan, ours::for_homogenization(accuracy), false)};
  result.matrix =
      ours::homogenize(*ours::start_analysis(scan.model, options.solver, run, effort), accuracy);
  run.end_stage("solve");
  result.orthotropy = ours::best_orthotropy(result.matrix.stiffness);
  run.finish(result, {.report = [stiffness = result.matrix.stiffness,
                                 is_periodic = options.periodic](JobRun& out) {
               write_homogenization_report(stiffness, is_periodic, out);
             }});
  return result;
}

Command homogenize_command() {
  return command_of(homogenize, "homogenize", "Find the 6 x 6 stiffness matrix of a box of bone",
                    "voxphys homogenize cube.aim --modulus 6829 --out results");
}

}  // namespace voxphys
