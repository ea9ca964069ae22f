#include "bone/commands/parosol.hpp"

#include <nlohmann/json.hpp>

#include "bone/commands/commands.hpp"
#include "bone/commands/parosol_output.hpp"
#include "bone/commands/stages.hpp"
#include "bone/io/parosol.hpp"
#include "bone/io/parosol_unit.hpp"
#include "bone/model/given_load.hpp"
#include "job/facts.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys::physics::bone {
namespace {

/// The tables that the first rank collects for the file.
constexpr double kOutputBytesPerElement = 100;

const std::vector<std::string>& dialect_names() {
  static const std::vector<std::string> kNames{"auto", "tu-wien", "parosol-py"};
  return kNames;
}

Dialect dialect_of(const ParosolOptions& options) {
  if (options.dialect != Dialect::kAuto) return options.dialect;
  return options.fields == ParosolFields{} ? Dialect::kTuWien : Dialect::kParosolPy;
}

/// Each build of ParOSol has one unit, whatever its flags. Named fields only hint at the build, so
/// they never choose between two readings of one file: where hint and image disagree, the image
/// wins if it leaves no doubt, and otherwise the user must say.
double image_unit(const ParosolOptions& options, const Array<float>& image, JobRun& run) {
  const double expected = dialect_of(options) == Dialect::kParosolPy ? kGigapascal : kMegapascal;
  if (options.dialect != Dialect::kAuto) return expected;
  const UnitEvidence evidence = unit_evidence(image);
  if ((evidence == UnitEvidence::kLikelyGigapascal) == (expected == kGigapascal)) return expected;
  if (evidence == UnitEvidence::kSurelyMegapascal) {
    run.add_notes(
        {"Image is read in MPa, since in GPa most of it would be stiffer than any implant. "
         "parosol-py's build takes GPa, as --dialect parosol-py does."});
    return kMegapascal;
  }
  const auto [least, largest] = std::ranges::minmax(image);
  refuse(
      options.file,
      "does not give the unit of Image, which runs from {:.6g} to {:.6g} {}. Give --dialect "
      "parosol-py if it is in GPa, or --dialect tu-wien if it is in MPa",
      least, largest,
      expected == kGigapascal
          ? "GPa if the named fields stand for parosol-py's build, and that is too stiff for bone"
          : "MPa for TU Wien's build, and that is too soft for bone");
}

/// Pieces are kept as ParOSol keeps them, even if they hang by a corner.
Specimen prepare_specimen(ParosolInput& input, const LoadCase& load, JobRun& run) {
  const auto in_void = std::ranges::count_if(input.conditions.displacements, [&](const auto& each) {
    return input.model.bone.count_around(each.node) == 0;
  });
  if (in_void > 0) {
    run.add_notes(
        {fmt::format("{} fixed displacements touch no bone, and have no effect.", in_void)});
  }
  const Specimen specimen =
      keep_supported(input.model, input.conditions, Keep::kLargest, Contact::kCorner);
  if (specimen.dropped_voxels > 0) {
    run.add_notes({fmt::format("{} voxels are joined to no support. Their results are 0.",
                               specimen.dropped_voxels)});
  }
  require_load_path(input.model, input.conditions, load);
  return specimen;
}

/// A residual says little of the error in a thin structure, so the energy must meet --tol too.
/// Single precision would leave a true residual of about the default.
SolverOptions solver_options(const ParosolOptions& options) {
  if (options.tol < 1e-14 || options.tol >= 1) {
    throw InputError("--tol must lie between 1e-14 and 1, not at {}", options.tol);
  }
  if (options.level < 0) throw InputError("--level must not be negative");
  return {std::clamp(options.tol, 1e-10, 0.1),
          options.max_iterations,
          {.precision = Precision::kDouble}};
}

OptionList describe(ParosolFields& fields) {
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
                    "The residual over its first value. The energy gets this accuracy too"),
             choice("dialect", options.dialect, dialect_names(),
                    "tu-wien has MPa, parosol-py GPa. auto writes the second's tables if a field "
                    "is named, and refuses a unit that is in doubt"),
         } +
         describe(options.fields) +
         OptionList{
             option("level", options.level, "L", "Has no effect: the levels follow from the model"),
             option("startvector", options.startvector, "", "Has no effect"),
             option("extrapolation", options.extrapolation, "", "Has no effect"),
             option("voxel_size", options.voxel_size, quantity("MM", "mm"),
                    "One value or X,Y,Z, over the file's"),
             option("max_iterations", options.max_iterations, "N",
                    "Give up after so many; by default 1000"),
         } +
         describe(options.run);
}

ParosolResult parosol(const ParosolOptions& options, Session& session) {
  ParosolOptions given = options;
  JobRun run("parosol", describe(given), options.run, session);
  const SolverOptions solver = solver_options(options);
  Accuracy accuracy = accuracy_of(solver);
  accuracy.displacements = true;
  std::optional<Vector3> voxel_size;
  if (!options.voxel_size.empty()) voxel_size = per_axis(options.voxel_size, "--voxel-size");
  std::optional<Hdf5Update> file;
  if (run.ranks().is_root()) file.emplace(options.file);

  ParosolResult result{.dialect = dialect_of(options)};
  const auto unit_of = [&](const Array<float>& image) { return image_unit(options, image, run); };
  ParosolInput input = read_parosol(options.file, unit_of, voxel_size, run.monitor());
  run.add_notes(input.notes);
  const auto [least, largest] = std::ranges::minmax(input.cells->moduli);
  result.modulus_range = {least, largest};
  const MortonOrder nodes(input.model.bone, MortonOrder::kCorners);
  run.end_stage("read");

  LoadCase load = load_case(input.conditions);
  result.specimen = prepare_specimen(input, load, run);
  const auto compression = find_compression(input.model, input.conditions, load);
  if (compression) load = scaled(compression->mechanics.load, compression->strain);
  run.end_stage("pieces");
  const auto analysis =
      start_analysis(input.model, solver, run, {.bytes_per_element = kOutputBytesPerElement});
  std::tie(result.convergence, result.residual) =
      solve_to_residual(*analysis, load, accuracy, options.tol);
  if (result.residual.relative > options.tol) {
    run.add_notes({"The residual is above --tol, but as small as double precision allows."});
  }
  if (compression) {
    const double travel = std::abs(compression->strain) * compression->mechanics.end_motion;
    result.force = result.convergence.energy / travel;
    result.stiffness = *result.force / travel;
  }
  run.end_stage("solve");

  write_parosol_output(result.dialect, options.fields, *input.cells, nodes, *analysis,
                       file ? &*file : nullptr, run);
  run.end_stage("write");
  run.finish(result);
  // Scripts that drive ParOSol read these lines.
  result.kept->postscript = fmt::format(
      "### Timing, averages [s]\n#  Nr of It: {}\n#  Relative residuum: {:.7g}\n"
      "#  Absolute residuum: {:.7g}\n#  MPI Size: {}\n#  Overall:  {:.7g}\n",
      find_key(result.kept->findings, "iterations")->value.integer,
      find_key(result.kept->findings, "relative_residual")->value.number,
      find_key(result.kept->findings, "absolute_residual_N")->value.number, result.record.ranks,
      result.record.seconds);
  return result;
}

void to_json(Json& json, const ParosolResult& result) {
  json["dialect"] = dialect_names()[static_cast<std::size_t>(result.dialect)];
  json["modulus_range_MPa"] = result.modulus_range;
  if (result.stiffness) {
    json["stiffness_N_per_mm"] = *result.stiffness;
    json["force_N"] = *result.force;
  }
  json["strain_energy_N_mm"] = result.convergence.energy / 2;
  json["elements"] = result.specimen.voxels;
  json["dropped_voxels"] = result.specimen.dropped_voxels;
  json["iterations"] = result.convergence.history.size();
  json["relative_residual"] = result.residual.relative;
  json["absolute_residual_N"] = result.residual.absolute;
  json["estimated_error"] = result.convergence.history.back();
}

}  // namespace voxphys::physics::bone

namespace voxphys {

Command parosol_command() {
  return command_of(physics::bone::parosol, "parosol",
                    "Solve a ParOSol file, and write ParOSol's output into it",
                    "voxphys parosol --tol 1e-6 model.h5");
}

}  // namespace voxphys
