#pragma once

#include "potential/density/settings.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// What a solve on a grid found beside the potential.
struct GridSolution {
  /// Half the integral of the density times the potential.
  double energy = 0;
  /// The multigrid's residual in each cycle, in the 2-norm and relative to the right-hand side.
  std::vector<double> residuals = {};
  /// The multigrid's estimate of what its stencil misses, relative to the largest potential.
  double stencil_error = 0;
};

namespace poisson {

/// The largest size of a value. Throws an InputError that says where one is not finite or too
/// large.
double largest_density(const PointGrid& grid, std::span<const double> density);

/// From a density to its potential on the same points.
class GridMethod {
 public:
  virtual ~GridMethod() = default;

  /// The two may be the same array.
  virtual GridSolution solve(std::span<const double> density, std::span<double> potential,
                             Monitor& monitor) = 0;
};

}  // namespace poisson
}  // namespace voxphys
