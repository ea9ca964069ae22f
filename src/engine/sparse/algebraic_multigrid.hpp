// A multigrid preconditioner for a stored matrix. The host builds the levels by smoothed
// aggregation, and the whole cycle runs on the device.
#pragma once

#include <deque>
#include <optional>

#include "engine/krylov/cg.hpp"
#include "engine/sparse/sliced_operator.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

class AlgebraicMultigrid {
 public:
  /// `matrix` is symmetric and positive definite where `free` is 1, and was made from `pattern`
  /// with whole rows. Where `free` is 0, the preconditioner gives zero.
  AlgebraicMultigrid(const SlicedMatrix& matrix, const CsrPattern& pattern,
                     std::span<const double> free, Monitor& monitor);
  AlgebraicMultigrid(const AlgebraicMultigrid&) = delete;
  AlgebraicMultigrid& operator=(const AlgebraicMultigrid&) = delete;

  /// Follows a change of the matrix's values on the finest level alone. The cycle stays positive
  /// definite, though it gets worse as the coarse levels go out of date.
  void refresh() { weigh(levels_.front(), free_); }
  void apply(const Vector& r, const Vector& z) { cycle(0, r, z); }

 private:
  static constexpr int kDegree = 2;

  struct Level {
    SlicedMatrix matrix;
    /// The diagonal factor of each smoothing step.
    std::array<Vector, kDegree> weights = {};
    Vector scratch = {}, b = {}, x = {};
    /// From and to the next level; or on the last, its inverse if it is small.
    std::optional<SlicedMatrix> prolongation = {}, restriction = {}, inverse = {};
    std::optional<SlicedOperator> stored = {};
    std::optional<ConjugateGradients> krylov = {};
  };

  Level& add_level(SlicedMatrix matrix, const Buffer& free);
  void weigh(const Level& level, const Buffer& free);
  void cycle(std::size_t depth, const Vector& b, const Vector& x);

  Engine& engine_;
  Communicator alone_;
  Buffer free_;
  std::deque<Level> levels_;
};

}  // namespace voxphys
