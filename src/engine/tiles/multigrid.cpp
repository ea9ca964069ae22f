#include "engine/tiles/multigrid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxphys {
namespace {

/// The degree of the Chebyshev smoother.
constexpr int kDegree = 3;
/// The smoother damps the eigenvalues from the bound down to this share of it.
constexpr double kSmoothedShare = 1.0 / 12;
/// A dense inverse costs the cube of its size. With this many nodes for each cube root of the
/// model's cells, that stays in proportion to the rest of the set-up.
constexpr double kDenseNodesPerSide = 1.2;
constexpr std::uint32_t kMinDenseNodes = 40;
constexpr std::uint32_t kMaxDenseNodes = 300;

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
  const auto nodes = static_cast<std::uint32_t>(kDenseNodesPerSide * std::cbrt(cells));
  return std::clamp(nodes, kMinDenseNodes, kMaxDenseNodes);
}

Multigrid::Multigrid(Engine& engine, Communicator& ranks, const Level& fine,
                     const std::deque<Level>& coarse, const CellMatrix& cell)
    : lengths_(chebyshev_lengths(cell.bound)) {
  std::size_t slots = partial_slots(fine);
  for (const Level& level : coarse) slots = std::max(slots, partial_slots(level));
  const Buffer partials = engine.allocate_reals(cell.width * slots);
  levels_.emplace_back(engine, ranks, fine, cell, partials);
  for (const Level& level : coarse) {
    TileOperator& next = levels_.emplace_back(engine, ranks, level, cell, partials);
    add_coarse_level(next.new_vector(), next.new_vector());
    if (&level != &coarse.back()) accelerate_last_level(next);
  }
  // Many separate pieces keep even the coarsest level large. It is then only smoothed.
  const bool fits = !coarse.empty() && coarse.back().neighbours.empty() &&
                    coarse.back().node_count() <= kMaxDenseNodes;
  has_dense_coarsest_ = ranks.reduced(fits ? 1 : 0, Reduction::kMin) > 0;
}

void Multigrid::fix(const Vector& fixed, const Vector& scratch) {
  const Vector* marks = &fixed;
  const Vector* spare = &scratch;
  for (std::size_t depth = 0;; ++depth) {
    TileOperator& level = levels_[depth];
    level.fix(*marks, *spare);
    if (depth + 1 == levels_.size()) break;
    level.clear(*spare);
    if (level.shift().exists) {
      // The sums of the rows of P' S P.
      TileOperator& next = levels_[depth + 1];
      const Vector shift = next.new_vector();
      level.restrict_residual(level.shift().nodes, *spare, shift);
      next.set_shift(next.make_shift(shift));
    }
    level.restrict_residual(*marks, *spare, coarse_level(depth + 1).b);
    marks = &coarse_level(depth + 1).b;
    spare = &coarse_level(depth + 1).x;
  }
  const TileOperator& last = levels_.back();
  if (has_dense_coarsest_)
    coarsest_.emplace(last.engine(), last.level(), last.cell(), *marks, last.shift().nodes);
}

void Multigrid::apply(const Vector& r, const Vector& z, Monitor* monitor) {
  monitor_ = monitor;
  if (levels_.size() == 1) {
    matrix().relax_from_zero(1, r, z);
  } else {
    cycle(0, r, z);
  }
}

void Multigrid::smooth(std::size_t depth, const Vector& b, const Vector& x, bool from_zero) {
  for (const double length : lengths_) {
    if (monitor_ != nullptr && depth == 0) monitor_->check();
    if (std::exchange(from_zero, false)) {
      levels_[depth].relax_from_zero(length, b, x);
    } else {
      levels_[depth].relax(length, b, x);
    }
  }
}

void Multigrid::presmooth(std::size_t depth, const Vector& b, const Vector& x) {
  smooth(depth, b, x, /*from_zero=*/true);
}

void Multigrid::postsmooth(std::size_t depth, const Vector& b, const Vector& x) {
  smooth(depth, b, x, /*from_zero=*/false);
}

void Multigrid::restrict_residual(std::size_t depth, const Vector& b, const Vector& x,
                                  const Vector& coarse) {
  levels_[depth].restrict_residual(b, x, coarse);
}

void Multigrid::add_prolonged(std::size_t depth, const Vector& coarse, const Vector& x) {
  levels_[depth].add_prolonged(coarse, x);
}

void Multigrid::solve_coarsest(const Vector& b, const Vector& x) {
  if (coarsest_) return coarsest_->solve(b, x);
  presmooth(levels_.size() - 1, b, x);
  postsmooth(levels_.size() - 1, b, x);
}

}  // namespace voxphys
