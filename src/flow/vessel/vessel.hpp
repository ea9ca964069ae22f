// A vessel in cells, with its inlet and outlets. Lengths are in mm.
#pragma once

#include "flow/lattice/domain.hpp"
#include "surface/openings.hpp"
#include "surface/voxelise.hpp"

namespace voxphys::physics::flow {

struct Vessel {
  ClosedSurface surface;
  /// The inlet comes first.
  std::vector<Opening> openings;
  /// The number by which the user knows each opening.
  std::vector<int> numbers;
  Geometry grid = {};
  /// The connected component that the inlet feeds.
  Mask fluid = {};
  std::int64_t fluid_cells = 0;

  double cell_size() const { return grid.sides()[0]; }
  double volume() const { return fluid_cells * std::pow(cell_size(), 3); }
  /// The length of a tube with the same volume, whose two ends have the area of all openings.
  double length() const;
  Vector3 position(const Index3& cell) const {
    return grid.position({1.0 * cell[0], 1.0 * cell[1], 1.0 * cell[2]});
  }
  /// The radial position of a link's midpoint in an opening: 0 is on its axis, and 1 on its wall.
  double radial_share(int opening, const Index3& cell, int direction) const;
  /// For each triangle its opening, or -1.
  std::vector<int> opening_of_triangles() const;
  /// The user's triangles that lie in no opening, and their points, in their order.
  Surface wall() const;
};

/// Fills in the cells, and drops the outlets of other pieces. Returns what the user should know.
/// Throws an InputError if the cells are too large for an opening, or no outlet is left.
std::vector<std::string> cut_into_cells(Vessel& vessel, double cell_size);

/// The width of the fluid at a cell, in cells: the median of its three runs along the axes.
std::int64_t width_at(const Mask& fluid, const Index3& cell);

}  // namespace voxphys::physics::flow
