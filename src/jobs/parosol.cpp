#include "jobs/parosol.hpp"

#include <nlohmann/json.hpp>

#include "bone/given_load.hpp"
#include "io/parosol.hpp"
#include "jobs/bone_solver.hpp"
#include "jobs/parosol_output.hpp"
#include "jobs/scan.hpp"

namespace voxphys {
namespace {

/// In MPa. A model whose stiffest voxel lies outside is likely to be in the other dialect's unit.
constexpr double kSoftest = 100;
constexpr double kStiffest = 1.2e6;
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

void check_unit(const ParosolOptions& options, const ParosolResult& result, JobRun& run) {
  if (options.dialect != Dialect::kAuto) return;
  const auto [least, largest] = result.modulus_range;
  const std::string range =
      fmt::format("as {}, the moduli run from {:.6g} to {:.6g} MPa",
                  dialect_names()[static_cast<std::size_t>(result.dialect)], least, largest);
  if (largest < kSoftest) {
    refuse(options.file,
           "read {}, which is too soft for bone. Give --dialect parosol-py if the image is in GPa, "
           "or --dialect tu-wien if it is in MPa",
           range);
  }
  if (largest > kStiffest) {
    run.add_notes({fmt::format("Read {}, above diamond's. See --dialect.", range)});
  }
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
                    "tu-wien has MPa, parosol-py GPa. auto takes the second if a field is named"),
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

  ParosolResult result{dialect_of(options)};
  const double unit = result.dialect == Dialect::kParosolPy ? 1000 : 1;
  ParosolInput input = read_parosol(options.file, unit, voxel_size, run.monitor());
  run.add_notes(input.notes);
  const auto [least, largest] = std::ranges::minmax(input.cells->moduli);
  result.modulus_range = {least, largest};
  check_unit(options, result, run);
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
    const double travel = std::abs(compression->strain) * compression->mechanics.travel;
    result.force = result.convergence.energy / travel;
    result.stiffness = *result.force / travel;
  }
  run.end_stage("solve");

  write_parosol_output(result.dialect, options.fields, *input.cells, nodes, *analysis,
                       file ? &*file : nullptr, run);
  run.end_stage("write");
  run.finish(result);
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
  add_record(json, result.record);
}

Command parosol_command() {
  return {"parosol", "Solve a ParOSol file, and write ParOSol's output into it",
          "voxphys parosol --tol 1e-6 model.h5", job_of(parosol)};
}

}  // namespace voxphys
