#include "potential/commands/potential_input.hpp"

#include "core/memory.hpp"
#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"
#include "io/file/fields.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {
namespace {

constexpr double kElementaryChargeInCoulombs = 1.602176634e-19;

TextGrid read_scan(const PotentialOptions& options, JobRun& run) {
  const auto scan = converted(
      open_scan(
          {.scan = options.charges, .voxel_size = options.voxel_size, .holds_quantities = true},
          run.monitor()),
      VoxelType::kFloat64);
  const VolumeInfo& info = scan->info();
  run.add_notes(info.notes);
  require_memory(sizeof(double) * info.geometry.voxels(), "The density", "Crop or coarsen it.");
  TextGrid grid{info.geometry, Array<double>(info.geometry.voxels()), kAngstromsInMm};
  const std::int64_t slices = info.geometry.shape[2];
  const std::int64_t depth = slab_depth(info.slice_bytes());
  const auto bytes = std::as_writable_bytes(std::span(grid.values));
  for (std::int64_t z = 0; z < slices; z += depth) {
    run.monitor().step("Reading", 1.0 * z / slices);
    scan->read(
        z, bytes.subspan(z * info.slice_bytes(), std::min(depth, slices - z) * info.slice_bytes()));
  }
  grid.geometry.voxel_size = kAngstromsInMm * grid.geometry.sides();
  grid.geometry.origin = kAngstromsInMm * grid.geometry.origin;
  return grid;
}

/// The cubic angstroms in which a value of 1 puts an elementary charge.
double volume_of(DensityUnit unit, const TextGrid& grid) {
  const Vector3 sides = grid.geometry.sides();
  const std::array volumes{std::pow(grid.length_unit, 3),     1.0,
                           std::pow(kBohrInAngstroms, 3),     1e3,
                           std::pow(kAngstromsInMm, 3),       sides[0] * sides[1] * sides[2],
                           1e30 * kElementaryChargeInCoulombs};
  return volumes[static_cast<std::size_t>(unit)];
}

}  // namespace

ChargeFile kind_of(std::string_view path) {
  std::string name = lower_case(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const std::string ending = name.substr(std::min(name.size(), name.rfind('.')));
  if (ending == ".pqr") return ChargeFile::kPqr;
  if (ending == ".xyz" || ending == ".extxyz") return ChargeFile::kXyz;
  if (ending == ".cube" || ending == ".cub") return ChargeFile::kCube;
  if (ending == ".dx") return ChargeFile::kOpenDx;
  if (is_among(ending, ".pdb,.cif,.gro,.mol2,.txt,.csv")) {
    refuse(path,
           "is none of .pqr, .xyz, .extxyz, .cube, .dx and a scan. PDB2PQR gives atoms charges");
  }
  return ChargeFile::kScan;
}

TextGrid read_density(const PotentialOptions& options, JobRun& run) {
  const ChargeFile kind = kind_of(options.charges.name());
  TextGrid grid = kind == ChargeFile::kScan   ? read_scan(options, run)
                  : kind == ChargeFile::kCube ? read_cube(options.charges.name(), run.monitor())
                                              : read_opendx(options.charges.name(), run.monitor());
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
  const double factor = options.density_scale / volume_of(options.density_unit, grid);
  if (factor != 1) {
    parallel_each(std::ssize(grid.values), [&](std::int64_t i) { grid.values[i] *= factor; });
  }
  return grid;
}

}  // namespace voxphys
