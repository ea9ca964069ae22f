// Poisson's equation in open space by full approximation storage on expanding grids.
#pragma once

#include "device/engine.hpp"
#include "potential/density/expanding_grids.hpp"
#include "potential/density/grid_method.hpp"

namespace voxphys::physics::potential {

/// A level's Dirichlet values are interpolated from the next coarser level. That level solves the
/// finer one's equation where they overlap, and Laplace's around it. Each solve starts from the
/// last one.
class OpenMultigrid final : public GridMethod {
 public:
  /// It stops at the tolerance relative to the largest potential. The device must outlive it.
  OpenMultigrid(const PointGrid& grid, const PoissonSettings& settings, Device& device);

  GridSolution solve(std::span<const double> density, std::span<double> potential,
                     Monitor& monitor) override;

 private:
  struct Level {
    Lattice lattice;
    Nesting nesting;
    std::array<double, 8> weights;
    int sweeps;
    Buffer u, f;

    /// The coarse points along an axis that lie in this level's box.
    std::uint32_t covered(int axis) const {
      return ((lattice.points[axis] - 1) >> nesting.shift[axis]) + 1;
    }
  };
  struct SourceSummary {
    double norm = 0;
    double stencil_error = 0;
  };
  /// What a cycle saw on the finest level.
  struct Progress {
    double residual = 0;
    double largest_correction = 0;
    double largest_potential = 0;
  };

  template <class... Values>
  void run_rows(std::string_view kernel, std::uint32_t rows, const Values&... values);
  void clear(Buffer Level::* array);
  SourceSummary load_source(std::span<const double> density);
  void set_outer_boundary(std::span<const double> density);
  void relax(const Level& level, int sweeps);
  void descend(const Level& fine, const Level& coarse);
  void ascend(const Level& fine, const Level& coarse, bool expands);
  Progress cycle(Monitor& monitor);
  double store_potential(std::span<const double> density, std::span<double> potential);

  PointGrid grid_;
  PoissonSettings settings_;
  ExpandingGrids grids_;
  Engine engine_;
  std::vector<Level> levels_;
  /// Two numbers for each coarse row.
  Buffer partials_;
  std::size_t shared_bytes_ = 0;
  /// The last right-hand side's norm. It is 0 if there is no solution to start from.
  double last_norm_ = 0;
};

}  // namespace voxphys::physics::potential
