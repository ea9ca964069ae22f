// Values on a grid as Gaussian cube and OpenDX files hold them: as text, with z fastest.
#pragma once

#include "potential/io/atoms.hpp"
#include "voxphys/array.hpp"

namespace voxphys::physics::potential {

constexpr double kBohrInAngstroms = 0.529177210903;

struct TextGrid {
  /// Its lengths are in angstroms.
  Geometry geometry;
  /// x runs fastest.
  Array<double> values;
  /// The angstroms in the file's unit of length.
  double length_unit = 1;
  /// Those that a cube file lists, without their lines.
  Atoms atoms = {};
};

/// Both throw an InputError that names the line, and a ResourceError for a lack of memory.
TextGrid read_cube(const Path& path, Monitor& monitor);
TextGrid read_opendx(const Path& path, Monitor& monitor);

struct TextGridStyle {
  /// One line.
  std::string title;
  /// Each value is multiplied by it.
  double scale;
  int digits;
};

/// The cube file is in bohr, and lists the atoms if there are at most 99,999.
void write_cube(const Path& path, const TextGrid& grid, const TextGridStyle& style,
                Monitor& monitor);
void write_opendx(const Path& path, const TextGrid& grid, const TextGridStyle& style,
                  Monitor& monitor);

}  // namespace voxphys::physics::potential
