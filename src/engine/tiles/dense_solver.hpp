#pragma once

#include "engine/tiles/tile_operator.hpp"

namespace voxphys {

/// The explicit inverse of a small coarse level that lies on one rank. Rigid motions, which make it
/// singular, are left out of the solution.
class DenseSolver {
 public:
  /// For the unknowns where `fixed` is zero. `shift` adds to the diagonal. Throws a
  /// ConvergenceError if the matrix is indefinite.
  DenseSolver(Engine& engine, const Level& level, const CellMatrix& cell, const Vector& fixed,
              const Vector& shift = {});

  void solve(const Vector& b, const Vector& x) const;

 private:
  Engine& engine_;
  std::uint32_t nodes_;
  Buffer inverse_;
};

/// The largest eigenvalue of a symmetric matrix, given row after row.
double largest_eigenvalue(std::span<const double> entries, int size);

}  // namespace voxphys
