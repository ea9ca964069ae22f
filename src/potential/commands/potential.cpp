// voxphys potential: electrostatics of a density or of point charges, in open space.
#include "voxphys/potential.hpp"

#include "core/memory.hpp"
#include "potential/charges/charge_check.hpp"
#include "potential/commands/commands.hpp"
#include "potential/commands/outputs.hpp"
#include "potential/density/grid_method.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {
namespace {

using namespace physics::potential;

/// In angstroms. Within these, no step or volume of a map leaves the range of a double.
constexpr double kMinMapSpacing = 1e-6;
constexpr double kMaxMapLength = 1e20;

/// One core's time in the multigrid, which decides whether a GPU is worth starting.
constexpr double kSecondsPerCharge = 2e-6;
constexpr double kSecondsPerPoint = 1e-7;

/// Summing a density leaves up to this share of its largest value, for each point.
constexpr double kRoundOffPerPoint = 1e-15;

template <std::size_t kCount>
std::vector<std::string> texts(const std::array<const char*, kCount>& names) {
  return {names.begin(), names.end()};
}

OptionList describe_density(PotentialOptions& options) {
  return {
      choice("density_unit", options.density_unit,
             {"auto", "e/A3", "e/bohr3", "e/nm3", "e/mm3", "e/voxel", "C/m3"},
             "The values' unit. auto is elementary charges per cube of the file's unit of length"),
      option("density_scale", options.density_scale, "FACTOR",
             "Multiply the values by this; -1 for a density of electrons"),
      option("order", options.order, "N",
             "The multigrid's order: 2 is the 7-point stencil, and 4 and 6 the compact one"),
      option("voxel_size", options.voxel_size, quantity("MM", "mm"),
             "For a scan: one value or X,Y,Z. Overrides the file's"),
  };
}

OptionList describe_charges(PotentialOptions& options) {
  return {
      option("map_spacing", options.map_spacing, quantity("ANGSTROM", "angstrom"),
             "The spacing of the map around the charges; by default 0.5, or more beyond 128 steps")
          .within({.low = kMinMapSpacing, .high = kMaxMapLength}),
      option("map_margin", options.map_margin, quantity("ANGSTROM", "angstrom"),
             "How far that map reaches beyond them")
          .within({.low = 0, .high = kMaxMapLength}),
  };
}

ChargeFile kind_of_input(const PotentialOptions& options) {
  return options.charges.is_file() ? kind_of(options.charges.name()) : ChargeFile::kScan;
}

void check_options_suit(const PotentialOptions& options, ChargeFile kind) {
  const bool has_atoms = has_point_charges(kind);
  const auto for_density = [&](bool given, std::string_view flag) {
    if (given && has_atoms) throw InputError("{} is for a density", flag);
  };
  const auto for_charges = [&](bool given, std::string_view flag) {
    if (given && !has_atoms) throw InputError("{} is for point charges", flag);
  };
  for_density(options.density_unit != DensityUnit::kAuto, "--density-unit");
  for_density(options.density_scale.given(), "--density-scale");
  for_density(options.order.given(), "--order");
  for_density(!options.voxel_size.empty(), "--voxel-size");
  for_charges(options.map_spacing.has_value(), "--map-spacing");
  for_charges(options.map_margin.given(), "--map-margin");
  if (!options.voxel_size.empty() && kind != ChargeFile::kScan) {
    throw InputError("--voxel-size is for scans; a cube or OpenDX file gives its own");
  }
  if (options.order.given() && options.method != PoissonMethod::kMultigrid) {
    throw InputError("--order needs --method multigrid");
  }
}

bool names_gpu(const RunOptions& run) {
  return run.device == DeviceChoice::kOpenCl || run.device == DeviceChoice::kCuda;
}

/// On a GPU that the user named, the automatic method is the multigrid.
PoissonSettings settings_of(const PotentialOptions& options) {
  const bool for_gpu = options.method == PoissonMethod::kAuto && names_gpu(options.run);
  const PoissonSettings settings{
      .method = for_gpu ? PoissonMethod::kMultigrid : options.method,
      .tolerance = options.tolerance,
      .order = static_cast<int>(std::clamp<std::int64_t>(options.order, 0, INT32_MAX))};
  settings.validate();
  return settings;
}

/// Only the multigrid has work for a GPU.
Device& open_device_for(PoissonMethod method, double multigrid_seconds, double solver_bytes,
                        double other_bytes, const PotentialOptions& options, JobRun& run) {
  const bool multigrid = method == PoissonMethod::kMultigrid;
  if (names_gpu(options.run) && !multigrid) {
    throw InputError("--method {} runs on the CPU; the multigrid runs on any --device",
                     kPoissonMethodNames[static_cast<std::size_t>(method)]);
  }
  return run.open_device({.cpu_seconds = multigrid ? multigrid_seconds : 0,
                          .precision = Precision::kDouble,
                          .cpu_bytes = solver_bytes + other_bytes,
                          .device_bytes = solver_bytes,
                          .host_bytes = other_bytes});
}

PotentialResult result_of(const ChargeSolution& solution, const SolvedCharges& solved) {
  PotentialResult result{.energy = solution.energy,
                         .net_charge = net_charge(solved.atoms.charges),
                         .method = solution.method,
                         .charges = std::ssize(solved.forces),
                         .largest_force = largest_force(solved.forces)};
  if (solution.method == PoissonMethod::kDirect) return result;
  result.grid = solution.mesh;
  result.estimated_error = solution.estimated_error;
  result.cutoff = solution.cutoff;
  result.meshes = solution.meshes;
  if (solution.method == PoissonMethod::kMultigrid) result.cycles = solution.cycles;
  return result;
}

Outputs solve_charges(const PotentialOptions& options, const PoissonSettings& settings,
                      const MapStyle& style, PotentialResult& result, JobRun& run) {
  const std::string& path = options.charges.name();
  SolvedCharges solved{
      (kind_of(path) == ChargeFile::kPqr ? read_pqr : read_xyz)(path, run.monitor())};
  const Atoms& atoms = solved.atoms;
  run.add_notes(atoms.notes);
  run.end_stage("read");
  const std::int64_t count = std::ssize(atoms.charges);
  Device& device = open_device_for(settings.method, kSecondsPerCharge * count,
                                   ChargeSolver::bytes(count, settings),
                                   (sizeof(double) + sizeof(Vector3)) * count, options, run);
  solved.potentials.resize(count);
  solved.forces.resize(count);
  try {
    result = result_of(ChargeSolver(settings, &device)
                           .solve(atoms.positions, atoms.charges, solved.potentials, solved.forces,
                                  &run.monitor()),
                       solved);
  } catch (const CoincidentCharges& twins) {
    const auto& [x, y, z] = atoms.positions[twins.first];
    refuse(path, "the charges in line {} and line {} coincide, at {}, {}, {}",
           atoms.lines[twins.first], atoms.lines[twins.second], x, y, z);
  }
  run.end_stage("solve");
  return charge_outputs(std::move(solved), options, settings, style);
}

TextGrid read_grid(const PotentialOptions& options, ChargeFile kind, JobRun& run) {
  if (kind == ChargeFile::kCube) return read_cube(options.charges.name(), run.monitor());
  if (kind == ChargeFile::kOpenDx) return read_opendx(options.charges.name(), run.monitor());
  auto scan = open_scan(
      {.scan = options.charges, .voxel_size = options.voxel_size, .holds_quantities = true},
      run.monitor());
  run.add_notes(scan->info().notes);
  return read_density_scan(std::move(scan), run.monitor());
}

/// Returns the density in e/A3. The run gets a note on the unit that was taken.
TextGrid read_density(const PotentialOptions& options, JobRun& run) {
  const ChargeFile kind = kind_of_input(options);
  TextGrid grid = read_grid(options, kind, run);
  if (options.density_unit == DensityUnit::kAuto) {
    const char* length = kind == ChargeFile::kScan ? "mm"
                         : grid.length_unit == 1   ? "angstrom"
                                                   : "bohr";
    run.add_notes(
        {fmt::format("The values are taken as elementary charges per cubic {}; --density-unit "
                     "names another unit.",
                     length)});
  }
  if (!grid.atoms.charges.empty()) {
    run.add_notes({"The atoms that the file lists add no charge."});
  }
  convert_density(grid, options.density_unit, options.density_scale);
  return grid;
}

Outputs solve_density(const PotentialOptions& options, PoissonSettings settings,
                      const MapStyle& style, PotentialResult& result, JobRun& run) {
  // The potential takes the density's place.
  TextGrid map = read_density(options, run);
  const PointGrid grid{map.geometry.shape, map.geometry.sides()};
  const ValueSummary density = summarise(grid, map.values);
  run.end_stage("read");
  settings.method = DensitySolver::choose_method(grid, settings, available_memory());
  Device& device = open_device_for(settings.method, kSecondsPerPoint * grid.points(),
                                   DensitySolver::bytes(grid, settings), 0, options, run);
  const GridSolution solution =
      DensitySolver(grid, settings, &device).solve(map.values, map.values, &run.monitor());
  if (solution.stencil_error > settings.tolerance) {
    run.add_notes({fmt::format(
        "On this grid the multigrid's stencil may leave an error of about {:.0e}. A finer grid, or "
        "--method fft, leaves less.",
        solution.stencil_error)});
  }
  const ValueSummary potentials = summarise(grid, map.values);
  const double largest_charge = std::max(density.maximum, -density.minimum) * grid.cell_volume();
  result = {.energy = solution.energy,
            .net_charge = density.sum * grid.cell_volume(),
            .net_charge_round_off = kRoundOffPerPoint * grid.points() * largest_charge,
            .method = settings.method,
            .min_potential = potentials.minimum / kVoltInKjPerMol,
            .max_potential = potentials.maximum / kVoltInKjPerMol,
            .grid = grid};
  if (settings.method == PoissonMethod::kMultigrid) {
    result.cycles = std::ssize(solution.residuals);
    result.residuals = solution.residuals;
  }
  run.end_stage("solve");
  return density_outputs(std::move(map), solution.residuals, style);
}

}  // namespace

OptionList describe(PotentialOptions& options) {
  const OptionList map{
      choice("map_format", options.map_format, texts(kMapFormatNames),
             "The format of the map's file. auto follows a density's, and is dx for point charges"),
      choice("map_unit", options.map_unit, texts(kMapUnitNames),
             "auto is hartree/e in a cube file, kT/e (at 298.15 K) in OpenDX, and else V"),
  };
  return OptionList{
             positional(option("charges", options.charges,
                               "Point charges (.pqr, .xyz) or a density (.cube, .dx or a scan)")),
             choice("method", options.method, texts(kPoissonMethodNames),
                    "auto takes the fastest that fits in memory. direct sums over all pairs"),
             option("tolerance", options.tolerance, "ERROR",
                    "The relative error of energy, potentials and forces")
                 .within({.low = PoissonSettings::kMinTolerance,
                          .high = PoissonSettings::kMaxTolerance}),
         } +
         grouped("The potential's map", map) +
         grouped("For point charges", describe_charges(options)) +
         grouped("For a density", describe_density(options)) + describe(options.run);
}

Keys describe(const PotentialResult& result) {
  const PointGrid grid = result.grid.value_or(PointGrid{});
  return {
      key("energy_kJ_per_mol", result.energy, "kJ/mol",
          "The sum over all pairs, or half the integral of density times potential")
          .first(),
      key("net_charge_e", result.net_charge, "e", "The sum of all charge")
          .first()
          .zero_below(result.net_charge_round_off),
      key("charges", result.charges, "", "The number of point charges").on_model(),
      key("largest_force_kJ_per_mol_per_A", result.largest_force, "kJ/mol/A",
          "The largest force on a point charge")
          .first(),
      key("min_potential_V", result.min_potential, "V", "The lowest potential on a density's grid"),
      key("max_potential_V", result.max_potential, "V", "The highest potential on that grid"),
      key("method", kPoissonMethodNames[static_cast<std::size_t>(result.method)], "",
          "multigrid, fft or direct")
          .on_model(),
      key("estimated_error", result.estimated_error, "",
          "The largest relative error of forces, potentials and energy, by direct sums at a "
          "sample"),
      key("grid_shape", grid.shape, "",
          "The points of the density's grid, or of the outermost mesh")
          .on_model()
          .when(result.grid.has_value()),
      key("grid_spacing_A", grid.spacing, "A", "The spacing of those points")
          .on_model()
          .when(result.grid.has_value()),
      key("cutoff_A", result.cutoff, "A", "The distance within which pairs are summed directly")
          .on_model(),
      key("meshes", result.meshes, "", "The outermost mesh and those around dense clusters")
          .on_model(),
      key("cycles", result.cycles, "", "The multigrid's cycles").on_model(),
      key("residuals", result.residuals, "", "The relative residual of each cycle on a density")
          .stored(),
      key("map_unit", result.map_unit, "", "The unit of the potential's map, if one was made")
          .on_model()
          .when(result.made_map),
  };
}

PotentialResult potential(const PotentialOptions& options, Session& session) {
  if (session.ranks.size() > 1) throw InputError("potential runs as one process, without mpirun");
  PotentialOptions given = options;
  JobRun run("potential", describe(given), options.run, session);
  const ChargeFile kind = kind_of_input(options);
  const PoissonSettings settings = settings_of(options);
  check_options_suit(options, kind);
  const MapStyle style(kind, options.map_format, options.map_unit, options.tolerance);
  PotentialResult result;
  Outputs outputs = has_point_charges(kind) ? solve_charges(options, settings, style, result, run)
                                            : solve_density(options, settings, style, result, run);
  result.map_unit = style.unit;
  result.made_map = run.writes() && (style.format != MapFormat::kNone || !options.run.no_report);
  run.finish(result, std::move(outputs));
  return result;
}

Command potential_command() {
  return command_of<PotentialOptions>(
      potential, "potential", "Find the electrostatic potential, energy and forces in open space",
      "voxphys potential protein.pqr --tolerance 1e-5 --out results");
}

}  // namespace voxphys
