// The potential of a charge density on a grid, in open space.
#pragma once

#include "device/device.hpp"
#include "potential/density/grid_method.hpp"

namespace voxphys {

/// Set it up once, and call solve() for each density. The multigrid starts from its last solution.
///
/// The density is 0 outside the grid. The tolerance bounds the solver's error, relative to the
/// largest potential; the grid must be fine enough for the density.
class DensitySolver {
 public:
  /// The multigrid runs on `device`, which must outlive the solver; null is the CPU. The automatic
  /// method is the FFT, unless that does not fit in memory or the device is no CPU.
  /// Throws an InputError for a bad grid or setting, and a ResourceError for a lack of memory.
  explicit DensitySolver(const PointGrid& grid, const PoissonSettings& settings = {},
                         Device* device = nullptr);

  /// The method that the settings come to on a CPU, with `free_bytes` of memory for the solver.
  static PoissonMethod choose_method(const PointGrid& grid, const PoissonSettings& settings,
                                     double free_bytes);
  /// What a solver takes, beside its caller's arrays. The method is not the automatic one.
  static double bytes(const PointGrid& grid, const PoissonSettings& settings);

  const PointGrid& grid() const { return grid_; }
  PoissonMethod method() const { return method_; }

  /// Both have a value for each point, and may be the same array.
  GridSolution solve(std::span<const double> density, std::span<double> potential,
                     Monitor* monitor = nullptr);

 private:
  PointGrid grid_;
  PoissonMethod method_;
  std::unique_ptr<Device> own_device_;
  std::unique_ptr<poisson::GridMethod> solver_;
};

}  // namespace voxphys
