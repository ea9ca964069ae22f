// Solves the linear systems of one increment after another, and decides when the multigrid's levels
// are worth building again.
#pragma once

#include "engine/sparse/algebraic_multigrid.hpp"
#include "heat/mesh/solution_space.hpp"

namespace voxphys::physics::heat::fem {

class IncrementSolver {
 public:
  /// The error is measured at the worst node. It may be `absolute`, or `relative` to the solution.
  struct Goal {
    double absolute, relative;
  };

  IncrementSolver(const SlicedMatrix& matrix, const CsrPattern& pattern, Engine& kernels,
                  std::int64_t max_iterations, Monitor& monitor);

  /// Takes 1 for each free node, and 0 for each Dirichlet node.
  void set_free(Array<double> free);
  void matrix_changed();

  /// Sets x from the load in r, and leaves the residual there. Returns the peak of x.
  double solve(const Vector& x, const Vector& r, const Goal& goal);

  /// Returns the inner products a.a, a.b and b.b.
  std::array<double, 3> products(const Vector& a, const Vector& b);
  std::int64_t iterations() const { return iterations_; }

 private:
  class WorstNodeCriterion;

  double solve_from_zero(const Vector& x, const Vector& r, const Goal& goal);
  void build();
  /// Takes the iterations of a converged solve, and the decades by which they lowered the error.
  void record_pace(std::int64_t iterations, double decades);
  /// Whether the levels are out of date, and have cost more iterations than building them would.
  bool has_aged(std::int64_t iterations, double decades) const;

  SlicedMatrix matrix_;
  CsrPattern pattern_;
  Engine& kernels_;
  std::int64_t max_iterations_;
  Monitor& monitor_;
  Communicator alone_;
  SlicedOperator operator_;
  ConjugateGradients gradients_;
  Array<double> free_;
  std::optional<AlgebraicMultigrid> multigrid_;
  std::optional<SolutionSpace> space_;
  /// The number of solves since the matrix or the free nodes last changed.
  std::int64_t repeats_ = 0;
  bool stale_ = false;
  /// The iterations that a decade of the error takes with fresh levels, and how many more than that
  /// the stale levels have cost so far.
  double fresh_pace_ = 0;
  double wasted_ = 0;
  std::int64_t iterations_ = 0;
};

}  // namespace voxphys::physics::heat::fem
