// Small dense matrices on the host. This is the one file that compiles Eigen's dense solvers for
// the engine.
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

/// Replaces a symmetric matrix by its inverse, leaving out each unknown whose pivot is not
/// positive. A row of zeros therefore stays zero.
void invert_semidefinite(std::span<double> entries, std::ptrdiff_t size);

/// The largest eigenvalue of a symmetric matrix, given row after row.
double largest_eigenvalue(std::span<const double> entries, int size);

}  // namespace voxphys
