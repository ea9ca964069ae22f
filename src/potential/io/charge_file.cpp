#include "potential/io/charge_file.hpp"

#include <cmath>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"
#include "io/file/bytes.hpp"

namespace voxphys::physics::potential {
namespace {

/// The cubic angstroms in which a value of 1 puts an elementary charge.
double volume_of(DensityUnit unit, const TextGrid& grid) {
  constexpr double kElementaryChargeInCoulombs = 1.602176634e-19;
  constexpr double kCubicAngstromsInCubicNm = 1e3;
  constexpr double kCubicAngstromsInCubicMetre = 1e30;
  const Vector3 sides = grid.geometry.sides();
  switch (unit) {
    case DensityUnit::kAngstrom:
      return 1;
    case DensityUnit::kBohr:
      return std::pow(kBohrInAngstroms, 3);
    case DensityUnit::kNanometre:
      return kCubicAngstromsInCubicNm;
    case DensityUnit::kMillimetre:
      return std::pow(kAngstromsInMm, 3);
    case DensityUnit::kVoxel:
      return sides[0] * sides[1] * sides[2];
    case DensityUnit::kSi:
      return kCubicAngstromsInCubicMetre * kElementaryChargeInCoulombs;
    default:
      return std::pow(grid.length_unit, 3);
  }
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

TextGrid read_density_scan(std::unique_ptr<VolumeSource> source, Monitor& monitor) {
  const auto scan = converted(std::move(source), VoxelType::kFloat64);
  const VolumeInfo& info = scan->info();
  require_memory(sizeof(double) * info.geometry.voxels(), "The density", "Crop or coarsen it.");
  TextGrid grid{info.geometry, Array<double>(info.geometry.voxels()), kAngstromsInMm};
  const std::int64_t slices = info.geometry.shape[2];
  const std::int64_t depth = slab_depth(info.slice_bytes());
  const auto bytes = std::as_writable_bytes(std::span(grid.values));
  for (std::int64_t z = 0; z < slices; z += depth) {
    monitor.step("Reading", 1.0 * z / slices);
    scan->read(
        z, bytes.subspan(z * info.slice_bytes(), std::min(depth, slices - z) * info.slice_bytes()));
  }
  grid.geometry.voxel_size = kAngstromsInMm * grid.geometry.sides();
  grid.geometry.origin = kAngstromsInMm * grid.geometry.origin;
  return grid;
}

void convert_density(TextGrid& density, DensityUnit unit, double scale) {
  const double factor = scale / volume_of(unit, density);
  if (factor == 1) return;
  parallel_each(std::ssize(density.values), [&](std::int64_t i) { density.values[i] *= factor; });
}

}  // namespace voxphys::physics::potential
