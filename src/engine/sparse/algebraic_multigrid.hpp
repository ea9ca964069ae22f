// A multigrid preconditioner for a stored matrix. The host builds the levels by smoothed
// aggregation, and the whole K-cycle runs on the device.
#pragma once

#include <deque>
#include <optional>

#include "engine/krylov/k_cycle.hpp"
#include "engine/sparse/sliced_operator.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

class AlgebraicMultigrid final : public KCycle {
 public:
  /// `matrix` is symmetric and positive definite where `free` is 1, and was made from `pattern`
  /// with whole rows. Where `free` is 0, the preconditioner gives zero.
  AlgebraicMultigrid(const SlicedMatrix& matrix, const CsrPattern& pattern,
                     std::span<const double> free, Monitor& monitor);

  /// Follows a change of the matrix's values on the finest level alone. The cycle stays positive
  /// definite, though it gets worse as the coarse levels go out of date.
  void refresh() { weigh(levels_.front(), free_); }
  void apply(const Vector& r, const Vector& z) { cycle(0, r, z); }

 private:
  /// The degree of the Chebyshev smoother.
  static constexpr int kDegree = 2;
  static_assert(kDegree % 2 == 0, "the steps alternate between two vectors, and must end in x");

  struct Level {
    SlicedMatrix matrix;
    /// The diagonal factor of each smoothing step.
    std::array<Vector, kDegree> weights = {};
    Vector scratch = {};
    /// The transfers from and to the next level. The last has its inverse instead, if it is small.
    std::optional<SlicedMatrix> prolongation = {}, restriction = {}, inverse = {};
    std::optional<SlicedOperator> stored = {};
  };

  Level& add_level(SlicedMatrix matrix, const Buffer& free);
  void weigh(const Level& level, const Buffer& free);
  /// Takes the smoothing steps from `first` on.
  static void smooth(const Level& level, int first, const Vector& b, const Vector& x);

  void presmooth(std::size_t depth, const Vector& b, const Vector& x) override;
  void postsmooth(std::size_t depth, const Vector& b, const Vector& x) override;
  void restrict_residual(std::size_t depth, const Vector& b, const Vector& x,
                         const Vector& coarse) override;
  void add_prolonged(std::size_t depth, const Vector& coarse, const Vector& x) override;
  void solve_coarsest(const Vector& b, const Vector& x) override;

  Engine& engine_;
  Communicator alone_;
  Buffer free_;
  std::deque<Level> levels_;
};

}  // namespace voxphys
