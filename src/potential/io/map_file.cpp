#include "potential/io/map_file.hpp"

#include <cmath>

#include "image/convert.hpp"
#include "image/memory_source.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"
#include "io/scan/formats.hpp"

namespace voxphys::physics::potential {
namespace {

/// kT at 298.15 K, in kJ/mol.
constexpr double kThermalEnergy = 2.47895703;
/// The size in kJ/mol/e of each MapUnit after kAuto.
constexpr std::array kUnitSizes{kVoltInKjPerMol, kThermalEnergy, 1.0,
                                kCoulombKjPerMol / kBohrInAngstroms, kCoulombKjPerMol};

/// Cube and OpenDX files usually have this many digits.
constexpr int kMinDigits = 6;
/// With this many digits beyond the tolerance's, rounding adds at most a tenth of it.
constexpr double kSpareDigits = 1.7;
/// More digits than these need a volume in double precision.
constexpr int kSingleDigits = 8;

MapFormat format_for(ChargeFile input) {
  return input == ChargeFile::kScan   ? MapFormat::kNiftiGz
         : input == ChargeFile::kCube ? MapFormat::kCube
                                      : MapFormat::kOpenDx;
}

MapUnit unit_for(MapFormat format) {
  return format == MapFormat::kCube     ? MapUnit::kHartree
         : format == MapFormat::kOpenDx ? MapUnit::kThermal
                                        : MapUnit::kVolt;
}

}  // namespace

MapStyle::MapStyle(ChargeFile input, MapFormat chosen_format, MapUnit chosen_unit, double tolerance)
    : format(chosen_format == MapFormat::kAuto ? format_for(input) : chosen_format),
      digits(std::max<int>(kMinDigits, std::ceil(kSpareDigits - std::log10(tolerance)))) {
  const auto index =
      static_cast<std::size_t>(chosen_unit == MapUnit::kAuto ? unit_for(format) : chosen_unit);
  unit = kMapUnitNames[index];
  scale = 1 / kUnitSizes[index - 1];
}

std::string MapStyle::file_name() const {
  return fmt::format("potential.{}", kMapFormatNames[static_cast<std::size_t>(format)]);
}

Geometry in_mm(Geometry geometry) {
  geometry.voxel_size = 1 / kAngstromsInMm * geometry.sides();
  geometry.origin = 1 / kAngstromsInMm * geometry.origin;
  return geometry;
}

std::unique_ptr<VolumeSource> map_volume(const TextGrid& map, const MapStyle& style,
                                         VoxelType type) {
  const VolumeInfo info{
      .geometry = in_mm(map.geometry), .type = VoxelType::kFloat64, .positioned = true};
  return converted(std::make_unique<MemorySource>(info, std::as_bytes(std::span(map.values))), type,
                   {style.scale});
}

Array<float> map_values(const TextGrid& map, const MapStyle& style) {
  Array<float> values(map.values.size());
  parallel_each(std::ssize(values),
                [&](std::int64_t i) { values[i] = style.scale * map.values[i]; });
  return values;
}

void write_map(const Path& path, const TextGrid& map, const MapStyle& style, Monitor& monitor) {
  const TextGridStyle text{"Electrostatic potential in " + style.unit + ", by voxphys", style.scale,
                           style.digits};
  if (style.format == MapFormat::kCube) return write_cube(path, map, text, monitor);
  if (style.format == MapFormat::kOpenDx) return write_opendx(path, map, text, monitor);
  const auto volume = map_volume(
      map, style, style.digits > kSingleDigits ? VoxelType::kFloat64 : VoxelType::kFloat32);
  copy_volume(*volume, *create_volume(path, volume->info()), monitor);
}

}  // namespace voxphys::physics::potential
