#include "engine/tiles/multigrid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxphys {
namespace {

constexpr int kDegree = 3;
/// The smoother damps the eigenvalues from the bound down to this share of it.
constexpr double kSmoothedShare = 1.0 / 12;
/// Coarse levels below these are visited once.
constexpr std::size_t kKrylovLevels = 3;
constexpr std::uint32_t kMostDenseNodes = 300;

std::vector<double> chebyshev_lengths(double bound) {
  const double middle = bound * (1 + kSmoothedShare) / 2;
  const double radius = bound * (1 - kSmoothedShare) / 2;
  std::vector<double> lengths(kDegree);
  for (int i = 0; i < kDegree; ++i) {
    lengths[i] = 1 / (middle - radius * std::cos(std::numbers::pi * (i + 0.5) / kDegree));
  }
  return lengths;
}

}  // namespace

std::uint32_t coarsest_nodes(double cells) {
  return std::clamp<std::uint32_t>(1.2 * std::cbrt(cells), 40, kMostDenseNodes);
}

Multigrid::Multigrid(Engine& engine, Communicator& ranks, const Level& fine,
                     const std::deque<Level>& coarse, const CellMatrix& cell)
    : lengths_(chebyshev_lengths(cell.bound)) {
  std::size_t slots = partial_slots(fine);
  for (const Level& level : coarse) slots = std::max(slots, partial_slots(level));
  const Buffer partials = engine.allocate_reals(cell.width * slots);
  stages_.push_back({TileOperator(engine, ranks, fine, cell, partials)});
  for (const Level& level : coarse) {
    const std::size_t depth = stages_.size();
    Stage& stage = stages_.emplace_back(Stage{TileOperator(engine, ranks, level, cell, partials)});
    stage.b = stage.matrix.new_vector();
    stage.x = stage.matrix.new_vector();
    if (depth > kKrylovLevels || depth == coarse.size()) continue;
    stage.krylov.emplace(stage.matrix,
                         [this, depth](const Vector& b, const Vector& x) { cycle(depth, b, x); });
  }
  // Many separate pieces keep even the coarsest level large. It is then only smoothed.
  const bool fits = !coarse.empty() && coarse.back().neighbours.empty() &&
                    coarse.back().node_count() <= kMostDenseNodes;
  has_dense_coarsest_ = ranks.reduced(fits ? 1 : 0, Reduction::kMin) > 0;
}

void Multigrid::fix(const Vector& fixed, const Vector& scratch) {
  const Vector* marks = &fixed;
  const Vector* spare = &scratch;
  for (std::size_t depth = 0;; ++depth) {
    TileOperator& level = stages_[depth].matrix;
    level.fix(*marks, *spare);
    if (depth + 1 == stages_.size()) break;
    level.clear(*spare);
    if (level.shift().exists) {
      // The sums of the rows of P' S P.
      TileOperator& next = stages_[depth + 1].matrix;
      const Vector shift = next.new_vector();
      level.restrict_residual(level.shift().nodes, *spare, shift);
      next.set_shift(next.make_shift(shift));
    }
    level.restrict_residual(*marks, *spare, stages_[depth + 1].b);
    marks = &stages_[depth + 1].b;
    spare = &stages_[depth + 1].x;
  }
  const TileOperator& last = stages_.back().matrix;
  if (has_dense_coarsest_)
    coarsest_.emplace(last.engine(), last.level(), last.cell(), *marks, last.shift().nodes);
}

void Multigrid::apply(const Vector& r, const Vector& z, Monitor* monitor) {
  monitor_ = monitor;
  if (stages_.size() == 1) {
    matrix().relax_from_zero(1, r, z);
  } else {
    cycle(0, r, z);
  }
}

void Multigrid::smooth(Stage& stage, const Vector& b, const Vector& x, bool from_zero) {
  for (const double length : lengths_) {
    if (monitor_ != nullptr && &stage == &stages_.front()) monitor_->check();
    if (std::exchange(from_zero, false)) {
      stage.matrix.relax_from_zero(length, b, x);
    } else {
      stage.matrix.relax(length, b, x);
    }
  }
}

void Multigrid::cycle(std::size_t depth, const Vector& b, const Vector& x) {
  Stage& stage = stages_[depth];
  const bool is_last = depth + 1 == stages_.size();
  if (is_last && coarsest_) {
    coarsest_->solve(b, x);
    return;
  }
  smooth(stage, b, x, true);
  if (!is_last) {
    Stage& next = stages_[depth + 1];
    stage.matrix.restrict_residual(b, x, next.b);
    if (next.krylov && cycle_ == Cycle::kK) {
      next.krylov->two_steps(next.b, next.x);
    } else {
      cycle(depth + 1, next.b, next.x);
    }
    stage.matrix.add_prolonged(next.x, x);
  }
  smooth(stage, b, x, false);
}

}  // namespace voxphys
