// voxphys parosol: ParOSol's flags, input and output.
#include "voxphys/parosol.hpp"

#include "bone/commands/commands.hpp"
#include "bone/commands/records.hpp"
#include "bone/commands/stages.hpp"
#include "bone/io/parosol_output.hpp"
#include "bone/io/parosol_unit.hpp"
#include "bone/setup/parosol_problem.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {
namespace {

/// The tables that the first rank collects for the file.
constexpr double kOutputBytesPerElement = 100;
/// Double precision reaches no less, and a residual of 1 is that of the start.
constexpr Range kResiduals{.low = 1e-14, .high = 1, .excludes_high = true};

const std::vector<std::string>& dialect_names() {
  static const std::vector<std::string> kNames{"auto", "tu-wien", "parosol-py"};
  return kNames;
}

OptionList field_flags(ParosolFields& fields) {
  const auto flag = [](const char* name, bool& member, const char* what) {
    return option(name, member, "", fmt::format("Write {}, as parosol-py's build does", what));
  };
  return {
      flag("SED", fields.energy_density, "the strain energy density"),
      flag("EFF", fields.effective_strain, "the effective strain"),
      flag("VonMises", fields.von_mises, "the von Mises stress"),
      flag("e_dev", fields.deviatoric_strain, "the deviatoric strain"),
      flag("e_vol", fields.volumetric_strain, "the volumetric strain"),
      flag("strain", fields.strain, "the strain tensor"),
      flag("stress", fields.stress, "the stress tensor"),
      flag("DP_s", fields.drucker_prager_stress, "the Drucker-Prager stress"),
      flag("DP_e", fields.drucker_prager_strain, "the Drucker-Prager strain"),
  };
}

}  // namespace

OptionList describe(ParosolOptions& options) {
  return OptionList{
             positional(option("file", options.file, input_file(),
                               "ParOSol's input. The results are written into it")),
             option("tol", options.tol, "RESIDUAL",
                    "The residual over its first value. The energy gets this accuracy too")
                 .within(kResiduals),
             choice("dialect", options.dialect, dialect_names(),
                    "tu-wien has MPa, parosol-py GPa. auto writes the second's tables if a field "
                    "is named, and refuses a unit that is in doubt"),
         } +
         field_flags(options.fields) +
         OptionList{
             option("level", options.level, "L", "Has no effect: the levels follow from the model")
                 .within(kNotNegative),
             option("startvector", options.startvector, "", "Has no effect"),
             option("extrapolation", options.extrapolation, "", "Has no effect"),
             option("voxel_size", options.voxel_size, quantity("MM", "mm"),
                    "One value or X,Y,Z, over the file's"),
             option("max_iterations", options.max_iterations, "N",
                    "Give up after so many; by default 20000")
                 .within(kPositive),
         } +
         describe(options.run);
}

Keys describe(const ParosolResult& result) {
  namespace ours = physics::bone;
  return {
      key("dialect", dialect_names()[static_cast<std::size_t>(result.dialect)], "",
          "The build of ParOSol whose tables were written"),
      key("modulus_range_MPa", result.modulus_range, "MPa", "The minimum and the maximum modulus"),
      key("stiffness_N_per_mm", result.stiffness, "N/mm",
          "The force over the displacement, if the supports are a compression test")
          .first(),
      key("force_N", result.force, "N", "The force of that test").first(),
      key("strain_energy_N_mm", result.strain_energy, "N mm", "The strain energy").first(),
      ours::elements_key(result.specimen),
      ours::dropped_voxels_key(result.specimen),
      key("iterations", result.iterations, "", "The iterations of the solver").on_model(),
      key("relative_residual", result.residual.relative, "", "The residual over its first value")
          .on_model(),
      key("absolute_residual_N", result.residual.absolute, "N",
          "The 2-norm of the forces that are out of balance")
          .on_model(),
      key("estimated_error", result.estimated_error, "",
          "The solver's relative error in the energy, without that of the mesh")
          .on_model(),
  };
}

ParosolResult parosol(const ParosolOptions& options, Session& session) {
  namespace ours = physics::bone;
  ParosolOptions given = options;
  JobRun run("parosol", describe(given), options.run, session);
  std::optional<Vector3> voxel_size;
  if (!options.voxel_size.empty()) voxel_size = per_axis(options.voxel_size, "--voxel-size");
  std::optional<Hdf5Update> file;
  if (run.ranks().is_root()) file.emplace(options.file);

  const auto unit_of = [&](const Array<float>& image) {
    const ours::ImageUnit unit = ours::image_unit(options, image);
    run.add_notes(unit.notes);
    return unit.megapascals;
  };
  ours::ParosolInput input = ours::read_parosol(options.file, unit_of, voxel_size, run.monitor());
  const MortonOrder nodes(input.model.bone, MortonOrder::kCorners);
  run.end_stage("read");
  ours::ParosolProblem problem(input);
  run.end_stage("pieces");

  const SolverOptions solver = ours::parosol_solver_options(options);
  const auto analysis =
      ours::start_analysis(input.model, solver, run, {.bytes_per_element = kOutputBytesPerElement});
  ParosolResult result = problem.solve(*analysis, ours::accuracy_of(solver), options.tol);
  result.dialect = ours::dialect_of(options);
  run.add_notes(input.notes);
  run.end_stage("solve");

  ours::write_parosol_output(result.dialect, options.fields, *input.cells, nodes, *analysis,
                             file ? &*file : nullptr, run.monitor());
  run.add_notes(ours::parosol_output_notes(result.dialect, options.fields));
  run.end_stage("write");
  run.finish(result);
  run.kept().postscript = ours::parosol_timing_lines(result);
  return result;
}

Command parosol_command() {
  return command_of(parosol, "parosol", "Solve a ParOSol file, and write ParOSol's output into it",
                    "voxphys parosol --tol 1e-6 model.h5");
}

}  // namespace voxphys
