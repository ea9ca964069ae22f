#include "potential/density/expanding_grids.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace voxphys::physics::potential {
namespace {

/// The widest box is this many times as wide as the density's.
constexpr double kExpansion = 10;

/// Only the finer axes are coarsened until the cells are nearly cubes, since a point smoother
/// does not smooth along a coarse axis. Halving can bring any three sides within 2^(2/3) = 1.59.
unsigned shift_of(const Vector3& spacing, int axis) {
  return spacing[axis] < 1.6 * std::ranges::min(spacing) ? 1 : 0;
}

/// In coarse cells. A level's error at that distance from a charge falls with the sixth power on
/// cubes, and with the fourth otherwise.
double margin_for(const PointGrid& density, double tolerance) {
  const double stretch = std::ranges::max(density.spacing) / std::ranges::min(density.spacing);
  const double unlike = std::min(1.0, stretch - 1);
  const double needed =
      std::max(std::pow(0.1 / tolerance, 1.0 / 6), std::pow(0.02 * unlike / tolerance, 1.0 / 4));
  const double by_size = std::cbrt(static_cast<double>(density.points())) / 16;
  return std::max(by_size, std::clamp(needed, 6.0, 32.0));
}

/// Widens the level by `margin` of its longest cell side, to a multiple of `unit` cells. Returns
/// the cells that were added at the low end.
Index3 widen(GridLevel& level, double margin, std::int64_t unit) {
  const double width = margin * std::ranges::max(level.spacing);
  Index3 added{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto least = level.cells[axis] + 2 * std::llround(width / level.spacing[axis]);
    const std::int64_t cells = (least + unit - 1) / unit * unit;
    added[axis] = (cells - level.cells[axis]) / 2;
    level.cells[axis] = cells;
    level.origin[axis] -= added[axis] * level.spacing[axis];
  }
  return added;
}

GridLevel coarsened(GridLevel& fine) {
  GridLevel coarse{fine.cells, fine.spacing, fine.origin};
  for (int axis = 0; axis < 3; ++axis) {
    fine.nesting.shift[axis] = shift_of(fine.spacing, axis);
    coarse.cells[axis] >>= fine.nesting.shift[axis];
    coarse.spacing[axis] *= 1 << fine.nesting.shift[axis];
  }
  return coarse;
}

bool is_wide_enough(const GridLevel& level, double margin, double density_width) {
  for (int axis = 0; axis < 3; ++axis) {
    const double width = (level.cells[axis] + 2 * margin) * level.spacing[axis];
    if (shift_of(level.spacing, axis) == 0 || width < kExpansion * density_width) return false;
  }
  return true;
}

}  // namespace

Lattice GridLevel::lattice() const {
  const auto points = [&](int axis) { return static_cast<unsigned>(cells[axis] + 1); };
  return {{points(0), points(1), points(2)}, (points(0) + 7) / 8 * 8};
}

std::int64_t GridLevel::reals() const {
  return lattice().row * (cells[1] + 1) * (cells[2] + 1);
}

ExpandingGrids::ExpandingGrids(const PointGrid& density, double tolerance) {
  const double margin = margin_for(density, tolerance);
  GridLevel finest{.spacing = density.spacing};
  double width = 0;
  for (int axis = 0; axis < 3; ++axis) {
    finest.cells[axis] = density.shape[axis] - 1;
    width = std::max(width, density.shape[axis] * density.spacing[axis]);
  }
  // A large grid's margin grows with it, which keeps the order. Its finest level can spare that.
  first =
      widen(finest, std::min(2 * margin, margin_for({{1, 1, 1}, density.spacing}, tolerance)), 2);
  levels.push_back(finest);
  for (bool done = false; !done; ++widest) {
    GridLevel coarse = coarsened(levels.back());
    done = is_wide_enough(coarse, margin, width);
    const auto least = static_cast<std::uint64_t>(std::ranges::min(coarse.cells) + 2 * margin);
    const Index3 added = widen(coarse, margin, done ? std::bit_floor(least / 2) : 2);
    std::ranges::copy(added, levels.back().nesting.offset);
    levels.push_back(coarse);
  }
  const auto halves = [](std::int64_t cells) { return cells % 2 == 0 && cells >= 4; };
  while (std::ranges::all_of(levels.back().cells, halves)) {
    levels.push_back(coarsened(levels.back()));
  }
}

double ExpandingGrids::bytes() const {
  double reals = 0;
  for (const GridLevel& level : levels) {
    reals += (level.cells[0] + 8.0) * (level.cells[1] + 1.0) * (level.cells[2] + 1.0);
  }
  return 2 * sizeof(double) * reals;
}

// With d the second difference along an axis, the compact Laplacian is
//   sum d_i / h_i^2 + sum_{i<j} (1 / h_i^2 + 1 / h_j^2) d_i d_j / 12 + sum 1 / h_i^2 d_x d_y d_z
//   / 90.
// On cubes the last term makes it exact to sixth order where there is no charge.
std::array<double, 8> stencil_weights(const Vector3& spacing, int order) {
  constexpr std::array kFactors{0.0, 1.0, 1.0 / 12, 1.0 / 90};
  std::array<double, 8> weights{};
  for (unsigned term = 1; term < 8; ++term) {
    if (order == 2 && !std::has_single_bit(term)) continue;
    double factor = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if ((term >> axis & 1) != 0) factor += 1 / (spacing[axis] * spacing[axis]);
    }
    factor *= kFactors[std::popcount(term)];
    for (unsigned off = 0; off < 8; ++off) {
      if ((off & ~term) == 0) weights[off] -= factor * std::pow(-2, std::popcount(term & ~off));
    }
  }
  return weights;
}

}  // namespace voxphys::physics::potential
