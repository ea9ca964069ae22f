// The boxes of the open-boundary multigrid. Each coarser level doubles the spacing and adds a
// margin:
//
//   |       |       |       |       |       |       |       |       |     boundary from multipoles
//                   |   |   |   |   |   |   |   |   |
//                           | | | | | | | | |                             holds the density
//
// Below the widest box come ordinary coarse levels of the same size.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

#include "potential/density/lattice.h"

struct GridLevel {
  Index3 cells{};
  Vector3 spacing{};
  /// The position of point (0, 0, 0), from the density's first point.
  Vector3 origin{};
  /// Where the level lies in the next coarser one.
  Nesting nesting{};

  Lattice lattice() const;
  /// The length of one array.
  std::int64_t reals() const;
};

struct ExpandingGrids {
  /// From fine to coarse.
  std::vector<GridLevel> levels;
  /// The first level that has the widest box.
  std::size_t widest = 0;
  /// The index on the finest level of the density's first point.
  Index3 first{};

  /// The margins are wide enough for the interfaces to stay within the tolerance.
  ExpandingGrids(const PointGrid& density, double tolerance);

  /// The memory of the solution and the right-hand side on all levels.
  double bytes() const;
};

/// Minus the Laplacian: a weight for each kind of neighbour, as the kernels' Weights.
std::array<double, 8> stencil_weights(const Vector3& spacing, int order);

}  // namespace voxphys::physics::potential
