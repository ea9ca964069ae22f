// The multigrid preconditioner: Chebyshev smoothing on each level, two steps of conjugate gradients
// on the first coarse ones (the K-cycle of Notay and Vassilevski, 2008), and a dense inverse last.
#pragma once

#include <deque>
#include <optional>

#include "engine/krylov/cg.hpp"
#include "engine/tiles/dense_solver.hpp"
#include "engine/tiles/tile_operator.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// The most nodes worth a dense inverse, under a model of so many cells.
std::uint32_t coarsest_nodes(double cells);

/// Without coarse levels it is Jacobi's preconditioner. The levels must outlive it.
class Multigrid {
 public:
  Multigrid(Engine& engine, Communicator& ranks, const Level& fine, const std::deque<Level>& coarse,
            const CellMatrix& cell);

  TileOperator& matrix() { return stages_.front().matrix; }
  /// Otherwise the coarsest level is only smoothed.
  bool solves_coarsest() const { return has_dense_coarsest_; }

  /// Fixes the fine unknowns where `fixed` is not zero, and each coarse one that they interpolate
  /// from. It comes before apply(), and may come again, as it must after a new shift.
  void fix(const Vector& fixed, const Vector& scratch);
  /// A V-cycle visits each level once. It is weaker, but unlike a K-cycle it is a fixed linear map.
  enum class Cycle { kK, kV };
  void set_cycle(Cycle cycle) { cycle_ = cycle; }
  /// On a large model this takes seconds, so it asks a `monitor` after each pass whether to stop.
  void apply(const Vector& r, const Vector& z, Monitor* monitor = nullptr);

 private:
  struct Stage {
    TileOperator matrix;
    Vector b = {};
    Vector x = {};
    std::optional<ConjugateGradients> krylov = {};
  };

  void smooth(Stage& stage, const Vector& b, const Vector& x, bool from_zero);
  void cycle(std::size_t depth, const Vector& b, const Vector& x);

  /// The step lengths whose product is the Chebyshev polynomial.
  std::vector<double> lengths_;
  std::deque<Stage> stages_;
  Monitor* monitor_ = nullptr;
  Cycle cycle_ = Cycle::kK;
  bool has_dense_coarsest_ = false;
  std::optional<DenseSolver> coarsest_;
};

}  // namespace voxphys
