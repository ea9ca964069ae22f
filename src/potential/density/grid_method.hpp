// What the FFT and the multigrid share as solvers for a density on a grid.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

/// No charge, density or length may be larger, so that their products stay finite.
constexpr double kLargestValue = 1e30;

struct ValueSummary {
  double sum;
  double minimum;
  double maximum;
};

/// There is a value for each point. The sum does not depend on the number of threads.
ValueSummary summarise(const PointGrid& grid, std::span<const double> values);

/// Returns the largest absolute value. Throws an InputError that says where one is not finite or
/// too large.
double largest_density(const PointGrid& grid, std::span<const double> density);

/// Finds a density's potential on the same points.
class GridMethod {
 public:
  virtual ~GridMethod() = default;

  /// The two may be the same array.
  virtual GridSolution solve(std::span<const double> density, std::span<double> potential,
                             Monitor& monitor) = 0;
};

}  // namespace voxphys::physics::potential
