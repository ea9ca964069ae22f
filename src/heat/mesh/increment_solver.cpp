#include "heat/mesh/increment_solver.hpp"

#include <algorithm>
#include <cmath>

#include "engine/krylov/iteration.hpp"

namespace voxphys::physics::heat::fem {
namespace {

/// Building the levels takes as long as about so many iterations.
constexpr double kBuildCost = 12;
/// The rate of convergence that is assumed before one can be measured, and the slowest that is
/// believed.
constexpr double kFirstRate = 0.9;
constexpr double kSlowestRate = 0.99;
/// The solution's peak hardly moves after the first iterations, so it is then found less often.
constexpr std::int64_t kEarlyIterations = 2;
constexpr std::int64_t kIterationsPerPeak = 8;
/// Earlier solutions are kept only for a matrix that has been used more often than this.
constexpr std::int64_t kSolvesWithoutSpace = 2;

}  // namespace

IncrementSolver::IncrementSolver(const SlicedMatrix& matrix, const CsrPattern& pattern,
                                 Engine& kernels, std::int64_t max_iterations, Monitor& monitor)
    : matrix_(matrix),
      pattern_(pattern),
      kernels_(kernels),
      max_iterations_(max_iterations),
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
  if (++repeats_ <= kSolvesWithoutSpace) {
    if (space_) space_->clear();
    return solve_from_zero(x, r, goal);
  }
  if (!space_) space_.emplace(matrix_, kernels_);
  const double known = operator_.peak(space_->project(r));
  const std::int64_t before = iterations_;
  solve_from_zero(x, r, {std::max(goal.absolute, goal.relative * known), goal.relative});
  space_->complete(x, iterations_ > before + 1);
  return operator_.peak(x);
}

/// Stops once the estimated error at the worst node meets the goal. It also stops, unconverged,
/// once the multigrid's levels have aged, and can then go on with new ones.
class IncrementSolver::WorstNodeCriterion final : public StoppingCriterion {
 public:
  WorstNodeCriterion(IncrementSolver& solver, const Vector& x, const Goal& goal)
      : solver_(solver), x_(x), goal_(goal) {}

  bool stops_after(const ConjugateGradients::Step& step) override {
    solver_.monitor_.check();
    ++solver_.iterations_;
    ++total_;
    ++run_;
    converged_ = step.decrement <= 0;
    if (converged_) return true;
    if (run_ == 1) first_ = step.decrement;
    const double decades = std::max(0.0, std::log10(first_ / step.decrement) / 2);
    // The steps still to come add up to a geometric series.
    const double rate =
        run_ == 1 ? kFirstRate : std::min(kSlowestRate, std::sqrt(step.decrement / last_));
    error_ = std::abs(step.length) * solver_.operator_.peak(solver_.gradients_.direction()) *
             std::max(1.0, rate / (1 - rate));
    last_ = step.decrement;
    if (total_ <= kEarlyIterations || total_ % kIterationsPerPeak == 0) {
      peak_ = solver_.operator_.peak(x_);
    }
    converged_ = error_ <= std::max(goal_.absolute, goal_.relative * peak_);
    if (converged_) solver_.record_pace(run_, decades);
    return converged_ || solver_.has_aged(run_, decades);
  }

  void restart() { run_ = 0; }
  bool converged() const { return converged_; }
  std::int64_t iterations() const { return total_; }
  double error() const { return error_; }

 private:
  IncrementSolver& solver_;
  const Vector& x_;
  Goal goal_;
  /// The iterations of the whole solve, and those since the last restart.
  std::int64_t total_ = 0, run_ = 0;
  /// The first and the last decrement since that restart.
  double first_ = 0, last_ = 0;
  double peak_ = 0, error_ = 0;
  bool converged_ = false;
};

void IncrementSolver::record_pace(std::int64_t iterations, double decades) {
  if (stale_) wasted_ += std::max(0.0, iterations - 1 - fresh_pace_ * decades);
  if (!stale_ && decades > 0) fresh_pace_ = (iterations - 1) / decades;
}

double IncrementSolver::solve_from_zero(const Vector& x, const Vector& r, const Goal& goal) {
  if (!multigrid_) build();
  operator_.clear(x);
  WorstNodeCriterion criterion(*this, x, goal);
  for (;;) {
    gradients_.start_from_residual();
    iterate(gradients_, x, r, criterion, max_iterations_ - criterion.iterations());
    if (criterion.converged()) return operator_.peak(x);
    if (criterion.iterations() >= max_iterations_) {
      throw ConvergenceError(
          "the solver has not converged in {} iterations: the error is still about {:.2g}. "
          "Raise `max_iterations` or `tolerance`.",
          criterion.iterations(), criterion.error());
    }
    build();
    criterion.restart();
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

}  // namespace voxphys::physics::heat::fem
