#include "engine/sparse/algebraic_multigrid.hpp"

#include <cmath>
#include <numbers>

#include "engine/sparse/aggregation.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kMostDenseRows = 120;
/// The smoother is Chebyshev's polynomial over the eigenvalues from 1 down to this. They are taken
/// against the sums of the rows' magnitudes, which bounds them by 1 with no estimate (Baker et al.,
/// SIAM J. Sci. Comput. 33, 2011).
constexpr double kLeastSmoothed = 1.0 / 8;
/// A level takes two steps of conjugate gradients if it has fewer entries than this share of the
/// level above it. That keeps the number of levels from mattering.
constexpr double kKrylovShare = 0.35;
constexpr std::size_t kKrylovLevels = 3;

/// By Gauss and Jordan's method, and zero in the rows and columns that are not free.
CsrMatrix<double> dense_inverse(const CsrView<double>& matrix, std::span<const double> free) {
  const std::int64_t n = matrix.rows;
  CsrMatrix<double> inverse{n, n, {0}, {}, Array<double>(n * n, 0)};
  Array<double>& a = inverse.values;
  for (std::int64_t row = 0; row < n; ++row) {
    for (auto k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      const std::int32_t column = matrix.indices[k];
      a[row * n + column] = matrix.values[k] * (free.empty() ? 1 : free[row] * free[column]);
    }
    for (std::int32_t column = 0; column < n; ++column) inverse.indices.push_back(column);
    inverse.starts.push_back((row + 1) * n);
  }
  for (std::int64_t pivot = 0; pivot < n; ++pivot) {
    double* own = &a[pivot * n];
    const double scale = own[pivot] > 0 ? 1 / own[pivot] : 0;
    own[pivot] = 1;
    for (std::int64_t column = 0; column < n; ++column) own[column] *= scale;
    for (std::int64_t row = 0; row < n; ++row) {
      if (row == pivot) continue;
      const double factor = std::exchange(a[row * n + pivot], 0);
#pragma omp simd
      for (std::int64_t column = 0; column < n; ++column)
        a[row * n + column] -= factor * own[column];
    }
  }
  return inverse;
}

}  // namespace

AlgebraicMultigrid::AlgebraicMultigrid(const SlicedMatrix& matrix, const CsrPattern& pattern,
                                       std::span<const double> free, Monitor& monitor)
    : engine_(matrix.engine()), free_(engine_.upload(free)) {
  CsrMatrix<double> owner{.values = matrix.read_values(pattern)};
  CsrView<double> view{matrix.row_count(), matrix.row_count(), pattern.starts, pattern.indices,
                       owner.values};
  Level* level = &add_level(matrix, free_);
  for (; view.rows > kMostDenseRows; free = {}) {
    monitor.check();
    Coarsening next = coarsen_by_aggregation(view, free);
    if (next.coarse.rows == 0) return;
    level->prolongation.emplace(engine_, next.prolongation.view());
    level->restriction.emplace(engine_, next.restriction.view());
    const bool is_cheap = next.coarse.indices.size() < kKrylovShare * view.indices.size();
    owner = std::move(next.coarse);
    view = owner.view();
    const std::size_t depth = levels_.size();
    level =
        &add_level(SlicedMatrix(engine_, CsrPattern{view.starts, view.indices}, view.values), {});
    level->b = engine_.allocate_reals(view.rows);
    level->x = engine_.allocate_reals(view.rows);
    if (!is_cheap || depth > kKrylovLevels || view.rows <= kMostDenseRows) continue;
    level->krylov.emplace(level->stored.emplace(level->matrix, alone_),
                          [this, depth](const Vector& b, const Vector& x) { cycle(depth, b, x); });
  }
  level->inverse.emplace(engine_, dense_inverse(view, free).view());
}

AlgebraicMultigrid::Level& AlgebraicMultigrid::add_level(SlicedMatrix matrix, const Buffer& free) {
  Level& level = levels_.emplace_back(Level{std::move(matrix)});
  level.scratch = engine_.allocate_reals(level.matrix.row_count());
  for (Vector& weights : level.weights) weights = engine_.allocate_reals(level.matrix.row_count());
  weigh(level, free);
  return level;
}

void AlgebraicMultigrid::weigh(const Level& level, const Buffer& free) {
  for (int i = 0; i < kDegree; ++i) {
    const double root = (1 + kLeastSmoothed +
                         (1 - kLeastSmoothed) * std::cos(std::numbers::pi * (i + 0.5) / kDegree)) /
                        2;
    level.matrix.run(engine_, "inverse_row_norms", level.matrix.values(), 1 / root, free,
                     level.weights[i]);
  }
}

void AlgebraicMultigrid::cycle(std::size_t depth, const Vector& b, const Vector& x) {
  const Level& level = levels_[depth];
  if (level.inverse) return level.inverse->multiply(b, x);
  // Each smoothing step moves the iterate to the other vector, and the last must leave it in x.
  const int steps = level.prolongation ? 2 * kDegree : kDegree;
  const Vector* now = steps % 2 == 1 ? &x : &level.scratch;
  const Vector* other = steps % 2 == 1 ? &level.scratch : &x;
  const auto smooth = [&](int i) {
    level.matrix.update({-1, b, level.weights[i], *now}, *now, *other);
    std::swap(now, other);
  };
  engine_.run_each("weigh", level.matrix.row_count(), level.weights[0], b, *now);
  for (int i = 1; i < kDegree; ++i) smooth(i);
  if (!level.prolongation) return;

  Level& next = levels_[depth + 1];
  level.matrix.update({-1, b}, *now, *other);
  level.restriction->multiply(*other, next.b);
  if (next.krylov) {
    next.krylov->two_steps(next.b, next.x);
  } else {
    cycle(depth + 1, next.b, next.x);
  }
  level.prolongation->update({.base = *now}, next.x, *now);
  for (int i = 0; i < kDegree; ++i) smooth(i);
}

}  // namespace voxphys
