#include "codec/inpainting/strip_solver.hpp"

#include <cmath>
#include <memory>

#include "codec/plane.hpp"

namespace voxphys::physics::codec {
namespace {

/// Sums over 2 x 2 x 2 voxels are twice as stiff as the diffusion that they stand for.
constexpr float kCoarseLinks = 0.5F;
constexpr float kCoarseLeak = 0.7F;

Mask halved(const Mask& mask) {
  const Index3& shape = mask.shape();
  Mask half({parts_of(shape[0], 2), parts_of(shape[1], 2), parts_of(shape[2], 2)});
  parallel_for(half.shape()[2], [&](Index z) {
    for (Index fine = 2 * z; fine < std::min(2 * z + 2, shape[2]); ++fine) {
      mask.for_each_in_slice(fine, [&](Index x, Index y) { half.set(x / 2, y / 2, z); });
    }
  });
  return half;
}

std::vector<Direction> directions_of(const Conductances& links) {
  std::vector<Direction> directions;
  for (std::size_t i = 0; i < kDirections.size(); ++i) {
    if (links[i].empty()) continue;
    directions.push_back(
        {kDirections[i][0], kDirections[i][1], kDirections[i][2], links[i].data()});
  }
  return directions;
}

/// The voxel that lies one step from a strip's first, forwards or backwards.
Index stepped(const Strips& strips, Index strip, const Direction& way, int sign) {
  const auto& beside = strips.beside()[strip].strips;
  return Index{beside[1 + sign * way.dz][1 + sign * way.dy]} * kStrip + Index{sign} * way.dx;
}

/// The sum of a * b, in an order that no thread count changes, and the largest size of b.
std::pair<double, float> dot_and_largest(const Strips& strips, const Field& a, const Field& b) {
  const Index count = std::ssize(strips.masked());
  std::vector<std::pair<float, float>> parts(parts_of(count, Strips::kPiece));
  Strips::for_pieces(count, [&](Index begin, Index end) {
    std::array<float, kStrip> sums{}, peaks{};
    for (Index i = begin; i < end; ++i) {
      const float *const x = a[strips.masked()[i]], *const y = b[strips.masked()[i]];
#pragma omp simd
      for (int lane = 0; lane < kStrip; ++lane) {
        sums[lane] += x[lane] * y[lane];
        const float size = std::abs(y[lane]);
        peaks[lane] = size > peaks[lane] ? size : peaks[lane];
      }
    }
    auto& [sum, peak] = parts[begin / Strips::kPiece];
    for (const float each : sums) sum += each;
    peak = std::ranges::max(peaks);
  });
  std::pair<double, float> total;
  for (const auto& [sum, peak] : parts) total = {total.first + sum, std::max(total.second, peak)};
  return total;
}

/// x = keep * x + add * y
void update(const Strips& strips, Field& x, float keep, float add, const Field& y) {
  strips.for_each_masked([&](Index strip) {
    float* const to = x[strip];
    const float* const from = y[strip];
#pragma omp simd
    for (int lane = 0; lane < kStrip; ++lane) to[lane] = keep * to[lane] + add * from[lane];
  });
}

}  // namespace

struct StripSolver::Grid {
  explicit Grid(const Strips& of)
      : strips(of),
        odd(of.count()),
        inverse(of.field()),
        b(of.field()),
        x(of.field()),
        spare(of.field()) {
    for (Index i = 0; i < of.count(); ++i) odd[i] = (of.place(i)[1] + of.place(i)[2]) % 2;
  }

  StripMatrix matrix(const std::vector<Direction>& ways) const {
    return {strips.beside().data(),
            ways.data(),
            static_cast<int>(ways.size()),
            leak.empty() ? nullptr : leak.data(),
            inverse.data(),
            odd.data()};
  }

  void invert_diagonal() {
    strips.for_each_masked([&](Index strip) {
      std::array<float, kStrip> sum{};
      if (!leak.empty()) std::copy_n(leak[strip], kStrip, sum.begin());
      for (const Direction& way : directions) {
        const float* const ahead = way.conductances + strip * kStrip;
        const float* const behind = way.conductances + stepped(strips, strip, way, -1);
        for (int lane = 0; lane < kStrip; ++lane) sum[lane] += ahead[lane] + behind[lane];
      }
#pragma omp simd
      for (int lane = 0; lane < kStrip; ++lane) {
        inverse[strip][lane] = strips.unknown()[strip][lane] / (sum[lane] + 1e-30F);
      }
    });
  }

  /// Calls `visit(strip, lane, child, parity)` for each finer strip under each masked strip. The
  /// child covers 8 lanes from `lane` on, and `parity` is its y % 2 + 2 (z % 2).
  template <class Visitor>
  void for_each_child(const Visitor& visit) const {
    strips.for_each_masked([&](Index strip) {
      for (int i = 0; i < 8; ++i) {
        if (const int child = children[strip][i]) visit(strip, i % 2 * kStrip / 2, child, i / 2);
      }
    });
  }

  std::unique_ptr<Strips> own_strips;
  const Strips& strips;
  Array<unsigned char> odd;
  /// The masked strips of the finer grid under each strip, or 0.
  Array<std::array<int, 8>> children;
  Conductances links;
  std::vector<Direction> directions;
  Field leak, inverse, b, x, spare;
};

StripSolver::StripSolver(const Mask& mask, const Strips& strips, const KernelOptions& options)
    : monitor_(*options.monitor),
      residual_(codec_routine("strip_residual", options)),
      sweep_(codec_routine("strip_sweep", options)),
      direction_(strips.field()),
      product_(strips.field()) {
  grids_.emplace_back(strips);
  Mask coarse;
  for (const Mask* fine = &mask; std::ranges::max(fine->shape()) > 1; fine = &coarse) {
    monitor_.check();
    Mask half = halved(*fine);
    auto own = std::make_unique<Strips>(half, 1, kFields);
    const Strips& finer = grids_.back().strips;
    Grid& grid = grids_.emplace_back(*own);
    grid.own_strips = std::move(own);
    grid.children.resize(grid.strips.count());
    grid.strips.for_each_masked([&](Index strip) {
      const auto [x, y, z] = grid.strips.place(strip);
      for (int i = 0; i < 8; ++i) {
        const Index3 at{2 * x + i % 2 * kStrip, 2 * y + i / 2 % 2, 2 * z + i / 4};
        const bool is_masked = fine->bits(at[0], kStrip, at[1], at[2]) != 0;
        grid.children[strip][i] = is_masked ? finer.find(at[0], at[1], at[2]) : 0;
      }
    });
    grid.leak = grid.strips.field();
    for (int axis = 0; axis < 3; ++axis) {
      if (half.shape()[axis] > 1) grid.links[axis] = grid.strips.field();
    }
    grid.directions = directions_of(grid.links);
    coarse = std::move(half);
  }
}

StripSolver::~StripSolver() = default;

void StripSolver::coarsen(const Grid& fine, Grid& coarse) const {
  coarse.strips.for_each_masked([&](Index strip) {
    std::fill_n(coarse.leak[strip], kStrip, 0);
    for (Field& links : coarse.links) {
      if (!links.empty()) std::fill_n(links[strip], kStrip, 0);
    }
  });
  const float* const unknown = fine.strips.unknown().data();
  coarse.for_each_child([&](Index strip, int first, Index child, int parity) {
    const float* const own = unknown + child * kStrip;
    std::array<float, kStrip> leak{};
    if (!fine.leak.empty()) std::copy_n(fine.leak[child], kStrip, leak.begin());
    for (const Direction& way : fine.directions) {
      const Index back = stepped(fine.strips, child, way, -1);
      const float* const next = unknown + stepped(fine.strips, child, way, 1);
      const float* const ahead = way.conductances + child * kStrip;
#pragma omp simd
      for (int i = 0; i < kStrip; ++i) {
        leak[i] += ahead[i] * (1 - next[i]) + way.conductances[back + i] * (1 - unknown[back + i]);
      }
      // Only links from odd voxels leave their coarse voxel.
      const int axis = way.dy + 2 * way.dz;
      if (coarse.links[axis].empty() || (axis > 0 && (parity & axis) == 0)) continue;
      for (int i = way.dx; i < kStrip; i += 1 + way.dx) {
        coarse.links[axis][strip][first + i / 2] += kCoarseLinks * ahead[i] * own[i] * next[i];
      }
    }
    for (int i = 0; i < kStrip; ++i)
      coarse.leak[strip][first + i / 2] += kCoarseLeak * own[i] * leak[i];
  });
}

void StripSolver::set(const Conductances& exact, const Conductances& rough) {
  exact_ = directions_of(exact);
  grids_[0].directions = directions_of(rough);
  for (std::size_t i = 0; i < grids_.size(); ++i) {
    if (i > 0) coarsen(grids_[i - 1], grids_[i]);
    grids_[i].invert_diagonal();
  }
}

void StripSolver::residual(const Grid& grid, const StripMatrix& matrix, const float* b,
                           const Field& x, Field& out) const {
  const Array<int>& masked = grid.strips.masked();
  Strips::for_pieces(std::ssize(masked), [&](Index begin, Index end) {
    residual_(&matrix, &masked[begin], end - begin, b, x.data(), out.data());
  });
}

void StripSolver::cycle(std::size_t level) {
  Grid& grid = grids_[level];
  const StripMatrix matrix = grid.matrix(grid.directions);
  const Array<int>& masked = grid.strips.masked();
  const auto relax = [&](int first_colour) {
    for (const int colour : {first_colour, 1 - first_colour}) {
      Strips::for_pieces(std::ssize(masked), [&](Index begin, Index end) {
        sweep_(&matrix, &masked[begin], end - begin, colour, grid.b.data(), grid.x.data(),
               grid.spare.data());
      });
      std::swap(grid.x, grid.spare);
    }
  };
  grid.strips.for_each_masked([&](Index strip) { std::fill_n(grid.x[strip], kStrip, 0); });
  relax(0);
  if (level + 1 == grids_.size()) return;
  Grid& coarse = grids_[level + 1];
  residual(grid, matrix, grid.b.data(), grid.x, grid.spare);
  coarse.strips.for_each_masked([&](Index strip) { std::fill_n(coarse.b[strip], kStrip, 0); });
  coarse.for_each_child([&](Index strip, int first, Index child, int /*parity*/) {
    float* const to = coarse.b[strip] + first;
    const float* const from = grid.spare[child];
#pragma omp simd
    for (Index i = 0; i < kStrip / 2; ++i) to[i] += from[2 * i] + from[2 * i + 1];
  });
  cycle(level + 1);
  coarse.for_each_child([&](Index strip, int first, Index child, int /*parity*/) {
    float* const to = grid.x[child];
    const float *const from = coarse.x[strip] + first, *const own = grid.strips.unknown()[child];
#pragma omp simd
    for (Index i = 0; i < kStrip / 2; ++i) {
      to[2 * i] += from[i] * own[2 * i];
      to[2 * i + 1] += from[i] * own[2 * i + 1];
    }
  });
  relax(1);
}

StripSolver::Outcome StripSolver::solve(Field& values, float tolerance, float reduction,
                                        int max_iterations) {
  Grid& grid = grids_[0];
  const Strips& strips = grid.strips;
  const StripMatrix matrix = grid.matrix(exact_);
  residual(grid, matrix, nullptr, values, grid.b);
  double last_energy = INFINITY;
  for (int iteration = 0;; ++iteration) {
    monitor_.check();
    cycle(0);
    const auto [energy, largest] = dot_and_largest(strips, grid.b, grid.x);
    if (iteration == 0) tolerance = std::max(tolerance, reduction * largest);
    if (largest <= tolerance || iteration == max_iterations) return {iteration, largest};
    update(strips, direction_, static_cast<float>(energy / last_energy), 1, grid.x);
    residual(grid, matrix, nullptr, direction_, product_);  // Minus the product
    const double stiffness = -dot_and_largest(strips, direction_, product_).first;
    if (!(stiffness > 0)) return {iteration, largest};
    update(strips, values, 1, static_cast<float>(energy / stiffness), direction_);
    update(strips, grid.b, 1, static_cast<float>(energy / stiffness), product_);
    last_energy = energy;
  }
}

}  // namespace voxphys::physics::codec
