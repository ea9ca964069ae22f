// Solves the linear systems of one increment after another, and decides when the multigrid's levels
// are worth building again.
#pragma once

#include "engine/sparse/algebraic_multigrid.hpp"
#include "heat/mesh/solution_space.hpp"

namespace voxphys::fem {

class IncrementSolver {
 public:
  /// The error is measured at the worst node. It may be `absolute`, or `relative` to the solution.
  struct Goal {
    double absolute, relative;
  };

  IncrementSolver(const SlicedMatrix& matrix, const CsrPattern& pattern, Engine& kernels,
                  std::int64_t most_iterations, Monitor& monitor);

  /// 1 at each node that is free, and 0 at the others.
  void set_free(Array<double> free);
  void matrix_changed();

  /// Sets x from the load in r, and leaves the residual there. Returns the peak of x.
  double solve(const Vector& x, const Vector& r, const Goal& goal);

  /// a.a, a.b and b.b
  std::array<double, 3> products(const Vector& a, const Vector& b);
  std::int64_t iterations() const { return iterations_; }

 private:
  double iterate(const Vector& x, const Vector& r, const Goal& goal);
  void build();
  /// Whether the levels are out of date, and have cost more iterations than building them would.
  bool has_aged(std::int64_t iterations, double decades) const;

  SlicedMatrix matrix_;
  CsrPattern pattern_;
  Engine& kernels_;
  std::int64_t most_iterations_;
  Monitor& monitor_;
  Communicator alone_;
  SlicedOperator operator_;
  ConjugateGradients gradients_;
  Array<double> free_;
  std::optional<AlgebraicMultigrid> multigrid_;
  std::optional<SolutionSpace> space_;
  /// Solves since the matrix or the free nodes last changed.
  std::int64_t repeats_ = 0;
  bool stale_ = false;
  /// Iterations for each decade of the error with fresh levels, and those beyond that since.
  double fresh_pace_ = 0;
  double wasted_ = 0;
  std::int64_t iterations_ = 0;
};

}  // namespace voxphys::fem
