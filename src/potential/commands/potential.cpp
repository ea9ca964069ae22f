#include "potential/commands/potential.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "core/memory.hpp"
#include "image/vector3.hpp"
#include "potential/charges/charge_map.hpp"
#include "potential/commands/potential_input.hpp"
#include "potential/commands/potential_output.hpp"
#include "potential/density/density_solver.hpp"

namespace voxphys {
namespace {

/// In angstroms.
constexpr double kFinestMap = 0.5;

template <std::size_t kCount>
std::vector<std::string> texts(const std::array<const char*, kCount>& names) {
  return {names.begin(), names.end()};
}

OptionList describe_density(PotentialOptions& options) {
  return {
      choice("density_unit", options.density_unit,
             {"auto", "e/A3", "e/bohr3", "e/nm3", "e/mm3", "e/voxel", "C/m3"},
             "Of the values. auto is elementary charges per cube of the file's unit of length"),
      option("density_scale", options.density_scale, "FACTOR",
             "Multiply the values by this; -1 for a density of electrons"),
      option("order", options.order, "N",
             "Of the multigrid: 2 is the 7-point stencil, and 4 and 6 the compact one"),
      option("voxel_size", options.voxel_size, quantity("MM", "mm"),
             "For a scan: one value or X,Y,Z. Overrides the file's"),
  };
}

OptionList describe_charges(PotentialOptions& options) {
  return {
      option("map_spacing", options.map_spacing, quantity("ANGSTROM", "angstrom"),
             "Of the map around the charges; by default 0.5, or more beyond 128 steps"),
      option("map_margin", options.map_margin, quantity("ANGSTROM", "angstrom"),
             "How far that map reaches beyond them"),
  };
}

void check(PotentialOptions& options, ChargeFile kind) {
  options.settings().validate();
  const bool has_atoms = kind == ChargeFile::kPqr || kind == ChargeFile::kXyz;
  const auto foreign = has_atoms ? describe_density : describe_charges;
  PotentialOptions defaults;
  const OptionList unset = foreign(defaults);
  const OptionList given = foreign(options);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].get() == unset[i].get()) continue;
    throw InputError("{} is for {}", given[i].flag(), has_atoms ? "a density" : "point charges");
  }
  if (!options.voxel_size.empty() && kind != ChargeFile::kScan) {
    throw InputError("--voxel-size is for scans; a cube or OpenDX file gives its own");
  }
  if (options.order.given() && options.method != PoissonMethod::kMultigrid) {
    throw InputError("--order needs --method multigrid");
  }
  if (options.map_spacing && !(*options.map_spacing >= 1e-6 && *options.map_spacing <= 1e20)) {
    throw InputError("--map-spacing must lie between 1e-6 and 1e20");
  }
  if (!(options.map_margin >= 0 && options.map_margin <= 1e20)) {
    throw InputError("--map-margin must lie between 0 and 1e20");
  }
}

bool names_gpu(const RunOptions& run) {
  return run.device == DeviceChoice::kOpenCl || run.device == DeviceChoice::kCuda;
}

/// Only the multigrid has work for a GPU.
Device& open_device_for(PoissonMethod method, double multigrid_seconds, double solver_bytes,
                        double other_bytes, const PotentialOptions& options, JobRun& run) {
  const bool multigrid = method == PoissonMethod::kMultigrid;
  if (names_gpu(options.run) && !multigrid) {
    throw InputError("--method {} runs on the CPU; the multigrid runs on any --device",
                     kPoissonMethodNames[static_cast<std::size_t>(method)]);
  }
  return run.open_device({multigrid ? multigrid_seconds : 0, Precision::kDouble,
                          solver_bytes + other_bytes, solver_bytes, other_bytes});
}

void solve_charges(const PotentialOptions& options, Atoms atoms, PotentialResult& result,
                   JobRun& run) {
  run.add_notes(atoms.notes);
  run.end_stage("read");
  const std::int64_t count = std::ssize(atoms.charges);
  PoissonSettings settings = options.settings();
  if (settings.method == PoissonMethod::kAuto && names_gpu(options.run)) {
    settings.method = PoissonMethod::kMultigrid;
  }
  Device& device =
      open_device_for(settings.method, 2e-6 * count, ChargeSolver::bytes(count, settings),
                      4 * sizeof(double) * count, options, run);
  auto& found = result.found.emplace<PotentialResult::OfCharges>();
  found.potentials.resize(count);
  found.forces.resize(count);
  try {
    found.solution =
        ChargeSolver(settings, &device)
            .solve(atoms.positions, atoms.charges, found.potentials, found.forces, &run.monitor());
  } catch (const CoincidentCharges& twins) {
    const auto& [x, y, z] = atoms.positions[twins.first];
    refuse(options.charges.name(), "the charges in line {} and line {} coincide, at {}, {}, {}",
           atoms.lines[twins.first], atoms.lines[twins.second], x, y, z);
  }
  result.net_charge = std::reduce(atoms.charges.begin(), atoms.charges.end());
  // What rounding leaves of a neutral molecule says nothing.
  if (std::abs(result.net_charge) < 1e-13 * count * std::abs(atoms.charges[0]))
    result.net_charge = 0;
  run.end_stage("solve");
  write_atom_table(atoms, found, run);
  run.end_stage("write");
  if (!wants_map(options, run)) return;
  ChargeMap map = map_charges(atoms.positions, atoms.charges, options.map_spacing, kFinestMap,
                              options.map_margin, settings, run.monitor());
  run.end_stage("map");
  give_map({{map.grid.shape, map.grid.spacing, map.origin},
            std::move(map.potential),
            1,
            std::move(atoms)},
           options, result, run);
}

struct Extent {
  double sum = 0;
  double low = INFINITY;
  double high = -INFINITY;
};

Extent extent_of(const TextGrid& grid) {
  const std::int64_t slice = grid.geometry.slice_voxels();
  std::vector<Extent> slices(grid.geometry.shape[2]);
  parallel_for(std::ssize(slices), [&](std::int64_t z) {
    double sum = 0;
    double low = INFINITY;
    double high = -INFINITY;
    const double* values = &grid.values[z * slice];
#pragma omp simd reduction(+ : sum) reduction(min : low) reduction(max : high) simdlen(8)
    for (std::int64_t i = 0; i < slice; ++i) {
      sum += values[i];
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
    }
    slices[z] = {sum, low, high};
  });
  return std::accumulate(
      slices.begin(), slices.end(), Extent{}, [](const Extent& a, const Extent& b) {
        return Extent{a.sum + b.sum, std::min(a.low, b.low), std::max(a.high, b.high)};
      });
}

void solve_density(const PotentialOptions& options, PotentialResult& result, JobRun& run) {
  TextGrid density = read_density(options, run);
  const PointGrid grid{density.geometry.shape, density.geometry.sides()};
  result.net_charge = extent_of(density).sum * grid.cell_volume();
  run.end_stage("read");
  PoissonSettings settings = options.settings();
  settings.method = settings.method == PoissonMethod::kAuto && names_gpu(options.run)
                        ? PoissonMethod::kMultigrid
                        : DensitySolver::choose_method(grid, settings, available_memory());
  Device& device = open_device_for(settings.method, 1e-7 * grid.points(),
                                   DensitySolver::bytes(grid, settings), 0, options, run);
  const GridSolution solution =
      DensitySolver(grid, settings, &device).solve(density.values, density.values, &run.monitor());
  if (solution.stencil_error > settings.tolerance) {
    run.add_notes({fmt::format(
        "On this grid the multigrid's stencil may leave an error of about {:.0e}. A finer grid, or "
        "--method fft, leaves less.",
        solution.stencil_error)});
  }
  const Extent extent = extent_of(density);
  result.found =
      PotentialResult::OfDensity{solution, settings.method, grid, extent.low, extent.high};
  run.end_stage("solve");
  if (wants_map(options, run)) give_map(density, options, result, run);
}

void add_keys(Json& json, const PotentialResult::OfCharges& found) {
  const ChargeSolution& solution = found.solution;
  double largest = 0;
  for (const Vector3& force : found.forces) largest = std::max(largest, dot(force, force));
  json["charges"] = found.forces.size();
  json["largest_force_kJ_per_mol_per_A"] = std::sqrt(largest);
  json["method"] = kPoissonMethodNames[static_cast<std::size_t>(solution.method)];
  if (solution.method == PoissonMethod::kDirect) return;
  json["estimated_error"] = solution.estimated_error;
  json["grid_shape"] = solution.mesh.shape;
  json["grid_spacing_A"] = solution.mesh.spacing;
  json["cutoff_A"] = solution.cutoff;
  json["meshes"] = solution.meshes;
  if (solution.method == PoissonMethod::kMultigrid) json["cycles"] = solution.cycles;
}

void add_keys(Json& json, const PotentialResult::OfDensity& found) {
  json["min_potential_V"] = found.lowest_potential / kVoltInKjPerMol;
  json["max_potential_V"] = found.highest_potential / kVoltInKjPerMol;
  json["method"] = kPoissonMethodNames[static_cast<std::size_t>(found.method)];
  json["grid_shape"] = found.grid.shape;
  json["grid_spacing_A"] = found.grid.spacing;
  if (found.method != PoissonMethod::kMultigrid) return;
  json["cycles"] = found.solution.residuals.size();
  json["residuals"] = found.solution.residuals;
}

}  // namespace

PoissonSettings PotentialOptions::settings() const {
  return {method, tolerance, static_cast<int>(std::clamp<std::int64_t>(order, 0, 7))};
}

OptionList describe(PotentialOptions& options) {
  const OptionList map{
      choice("map_format", options.map_format, texts(kMapFormatNames),
             "Of the potential's file. auto follows a density's, and is dx for point charges"),
      choice("map_unit", options.map_unit, texts(kMapUnitNames),
             "auto is hartree/e in a cube file, kT/e (at 298.15 K) in OpenDX, and else V"),
  };
  return OptionList{
             positional(option("charges", options.charges,
                               "Point charges (.pqr, .xyz) or a density (.cube, .dx or a scan)")),
             choice("method", options.method, texts(kPoissonMethodNames),
                    "auto takes the fastest that fits in memory. direct sums over all pairs"),
             option("tolerance", options.tolerance, "ERROR",
                    "The relative error of energy, potentials and forces"),
         } +
         grouped("The potential's map", map) +
         grouped("For point charges", describe_charges(options)) +
         grouped("For a density", describe_density(options)) + describe(options.run);
}

PotentialResult potential(const PotentialOptions& options, Session& session) {
  PotentialOptions given = options;
  const ChargeFile kind = kind_of(options.charges.name());
  check(given, kind);
  if (session.ranks.size() > 1) throw InputError("potential runs as one process, without mpirun");
  JobRun run("potential", describe(given), options.run, session);
  PotentialResult result;
  if (kind == ChargeFile::kPqr || kind == ChargeFile::kXyz) {
    const auto read = kind == ChargeFile::kPqr ? read_pqr : read_xyz;
    solve_charges(options, read(options.charges.name(), run.monitor()), result, run);
  } else {
    solve_density(options, result, run);
  }
  run.finish(result);
  return result;
}

void to_json(Json& json, const PotentialResult& result) {
  std::visit(
      [&](const auto& found) {
        json["energy_kJ_per_mol"] = found.solution.energy;
        json["net_charge_e"] = result.net_charge;
        add_keys(json, found);
      },
      result.found);
  if (result.map_unit) json["map_unit"] = *result.map_unit;
}

Command potential_command() {
  return command_of<PotentialOptions>(
      potential, "potential", "Find the electrostatic potential, energy and forces in open space",
      "voxphys potential protein.pqr --tolerance 1e-5 --out results");
}

}  // namespace voxphys
