#include "heat/mesh/increment_solver.hpp"

#include <algorithm>
#include <cmath>

namespace voxphys::fem {
namespace {

/// Building the levels takes as long as about so many iterations.
constexpr double kBuildCost = 12;

}  // namespace

IncrementSolver::IncrementSolver(const SlicedMatrix& matrix, const CsrPattern& pattern,
                                 Engine& kernels, std::int64_t most_iterations, Monitor& monitor)
    : matrix_(matrix),
      pattern_(pattern),
      kernels_(kernels),
      most_iterations_(most_iterations),
      monitor_(monitor),
      operator_(matrix, alone_),
      gradients_(operator_, [this](const Vector& r, const Vector& z) { multigrid_->apply(r, z); }) {
}

void IncrementSolver::set_free(Array<double> free) {
  if (free == free_) return;
  multigrid_.reset();
  repeats_ = 0;
  free_ = std::move(free);
}

void IncrementSolver::matrix_changed() {
  repeats_ = 0;
  if (!multigrid_) return;
  multigrid_->refresh();
  stale_ = true;
}

void IncrementSolver::build() {
  multigrid_.emplace(matrix_, pattern_, free_, monitor_);
  stale_ = false;
  wasted_ = 0;
}

bool IncrementSolver::has_aged(std::int64_t iterations, double decades) const {
  return stale_ && wasted_ + (iterations - 1) - fresh_pace_ * decades > kBuildCost;
}

double IncrementSolver::solve(const Vector& x, const Vector& r, const Goal& goal) {
  if (++repeats_ <= 2) {
    if (space_) space_->clear();
    return iterate(x, r, goal);
  }
  if (!space_) space_.emplace(matrix_, kernels_);
  const double known = operator_.peak(space_->project(r));
  const std::int64_t before = iterations_;
  iterate(x, r, {std::max(goal.absolute, goal.relative * known), goal.relative});
  space_->complete(x, iterations_ > before + 1);
  return operator_.peak(x);
}

double IncrementSolver::iterate(const Vector& x, const Vector& r, const Goal& goal) {
  if (!multigrid_) build();
  operator_.clear(x);
  gradients_.start_from_residual();
  double peak = 0, first = 0, last = 0;
  for (std::int64_t total = 1, run = 1;; ++total, ++run) {
    monitor_.check();
    const auto [length, decrement] = gradients_.step(x, r);
    ++iterations_;
    if (decrement <= 0) return operator_.peak(x);
    if (run == 1) first = decrement;
    const double decades = std::max(0.0, std::log10(first / decrement) / 2);
    // The steps still to come add up to a geometric series.
    const double ratio = run == 1 ? 0.9 : std::min(0.99, std::sqrt(decrement / last));
    const double error = std::abs(length) * operator_.peak(gradients_.direction()) *
                         std::max(1.0, ratio / (1 - ratio));
    last = decrement;
    if (total <= 2 || total % 8 == 0) peak = operator_.peak(x);
    if (error <= std::max(goal.absolute, goal.relative * peak)) {
      if (stale_) wasted_ += std::max(0.0, run - 1 - fresh_pace_ * decades);
      if (!stale_ && decades > 0) fresh_pace_ = (run - 1) / decades;
      return operator_.peak(x);
    }
    if (total >= most_iterations_) {
      throw ConvergenceError(
          "the solver has not converged in {} iterations: the error is still about {:.2g}. "
          "Raise --max-iterations or --tolerance.",
          total, error);
    }
    if (has_aged(run, decades)) {
      build();
      gradients_.start_from_residual();
      run = 0;
    }
  }
}

std::array<double, 3> IncrementSolver::products(const Vector& a, const Vector& b) {
  Engine& engine = matrix_.engine();
  const std::uint32_t groups = engine.groups_for(matrix_.row_count());
  const PartialSums sums{engine.allocate_reals(3 * std::size_t{groups}), groups};
  engine.run_each("three_dots", matrix_.row_count(), a, b, b, a, sums.buffer);
  const auto [ab, bb, aa] = operator_.total(sums);
  return {aa, ab, bb};
}

}  // namespace voxphys::fem
