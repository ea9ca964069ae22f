#include "engine/krylov/k_cycle.hpp"

namespace voxphys {
namespace {

/// Each level with two steps doubles the visits to all below it, so deeper ones take one.
constexpr std::size_t kMaxKrylovDepth = 3;

}  // namespace

void KCycle::add_coarse_level(Vector b, Vector x) {
  coarse_.push_back({std::move(b), std::move(x)});
}

void KCycle::accelerate_last_level(Operator& matrix) {
  const std::size_t depth = coarse_.size();
  if (depth > kMaxKrylovDepth) return;
  coarse_.back().krylov.emplace(
      matrix, [this, depth](const Vector& b, const Vector& x) { cycle(depth, b, x); });
}

void KCycle::cycle(std::size_t depth, const Vector& b, const Vector& x) {
  if (depth == coarse_.size()) return solve_coarsest(b, x);
  CoarseLevel& next = coarse_[depth];
  presmooth(depth, b, x);
  restrict_residual(depth, b, x, next.b);
  if (next.krylov && cycle_ == Cycle::kK) {
    next.krylov->two_steps(next.b, next.x);
  } else {
    cycle(depth + 1, next.b, next.x);
  }
  add_prolonged(depth, next.x, x);
  postsmooth(depth, b, x);
}

}  // namespace voxphys
