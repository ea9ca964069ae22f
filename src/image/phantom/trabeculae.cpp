#include "image/phantom/trabeculae.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"
#include "image/vector3.hpp"

namespace voxphys {
namespace {

/// Cells are this much taller than wide, as bone aligns with its load.
constexpr double kStretch = 1.25;
/// How far a node strays from its lattice point, and a rod's middle from its chord, in cells.
constexpr double kJitter = 0.35;
constexpr double kBend = 0.12;
constexpr double kCrossRodShare = 0.85;
/// A thinner chain of balls would fall apart into voxels that share no face.
constexpr double kLeastRadius = 0.75;

/// Numbers that depend only on the seed and a lattice point (SplitMix64).
class Dice {
 public:
  Dice(std::uint64_t seed, const Index3& node, int purpose) : state_(seed) {
    for (const std::int64_t key : {node[0], node[1], node[2], std::int64_t{purpose}}) {
      state_ = next() ^ static_cast<std::uint64_t>(key);
    }
  }

  /// From 0 to 1.
  double chance() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  Vector3 offset() { return {2 * chance() - 1, 2 * chance() - 1, 2 * chance() - 1}; }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

/// A parabola that is thickest at its ends.
struct Rod {
  Vector3 from, to, bend;
  double radius;

  Vector3 point(double t) const { return from + t * (to - from) + 4 * t * (1 - t) * bend; }
  double radius_at(double t) const {
    return std::max(kLeastRadius, radius * (1.3 - 1.8 * t * (1 - t)));
  }
  /// How many balls make it smooth.
  int steps() const { return 1 + static_cast<int>(length(to - from) / (0.5 * radius)); }
};

/// Some slices of a mask. Whatever is drawn outside them is cut off.
struct Canvas {
  Mask& mask;
  std::int64_t z_begin, z_end;

  /// The first whole number above `x`, but within the bounds.
  static std::int64_t above(double x, std::int64_t low, std::int64_t high) {
    return std::clamp(static_cast<std::int64_t>(x + 1), low, high);
  }

  void ball(const Vector3& centre, double radius) const {
    const Index3& shape = mask.shape();
    const std::int64_t y_begin = above(centre[1] - radius, 0, shape[1]);
    const std::int64_t y_end = above(centre[1] + radius, 0, shape[1]);
    const std::int64_t top = above(centre[2] + radius, z_begin, z_end);
    for (std::int64_t z = above(centre[2] - radius, z_begin, z_end); z < top; ++z) {
      const double disc = radius * radius - (z - centre[2]) * (z - centre[2]);
      for (std::int64_t y = y_begin; y < y_end; ++y) {
        const double half = std::sqrt(std::max(0.0, disc - (y - centre[1]) * (y - centre[1])));
        mask.set_run(above(centre[0] - half, 0, shape[0]), above(centre[0] + half, 0, shape[0]), y,
                     z);
      }
    }
  }

  void draw(const Rod& rod) const {
    const double reach = std::abs(rod.bend[2]) + rod.radius_at(0);
    const auto [low, high] = std::minmax(rod.from[2], rod.to[2]);
    if (high + reach < z_begin || low - reach > z_end) return;
    const int steps = rod.steps();
    for (int i = 0; i <= steps; ++i) {
      const double t = 1.0 * i / steps;
      ball(rod.point(t), rod.radius_at(t));
    }
  }
};

/// Node (0, 0, 0) lies at the centre of the box, so that even a small box holds a column.
class Network {
 public:
  Network(const TrabecularPhantom& phantom, const Index3& shape, double spacing)
      : phantom_(phantom), shape_(shape), cell_{spacing, spacing, kStretch * spacing} {}

  Mask draw() const {
    Mask mask(shape_);
    const std::int64_t depth = std::clamp<std::int64_t>(shape_[2] / 2 / thread_count(), 4, 64);
    parallel_for((shape_[2] + depth - 1) / depth, [&](std::int64_t block) {
      const Canvas canvas{mask, block * depth, std::min(shape_[2], (block + 1) * depth)};
      for (auto k = node_at(canvas.z_begin, 2) - 2; k <= node_at(canvas.z_end, 2) + 2; ++k) {
        for (auto j = node_at(0, 1) - 1; j <= node_at(shape_[1], 1) + 1; ++j) {
          for (auto i = node_at(0, 0) - 1; i <= node_at(shape_[0], 0) + 1; ++i) {
            draw_cell(canvas, {i, j, k});
          }
        }
      }
    });
    return mask;
  }

 private:
  std::int64_t node_at(std::int64_t voxel, int axis) const {
    return static_cast<std::int64_t>(std::floor((voxel - shape_[axis] / 2.0) / cell_[axis]));
  }

  static Index3 neighbour(Index3 node, int axis) {
    ++node[axis];
    return node;
  }

  Vector3 position(const Index3& node) const {
    Vector3 point = kJitter * Dice(phantom_.seed, node, 3).offset();
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = shape_[axis] / 2.0 + (node[axis] + point[axis]) * cell_[axis];
    }
    return point;
  }

  Rod rod(const Index3& node, int axis) const {
    Dice dice(phantom_.seed, node, axis);
    return {position(node), position(neighbour(node, axis)), kBend * cell_[0] * dice.offset(),
            phantom_.strut_voxels / 2 * (0.85 + 0.3 * dice.chance())};
  }

  /// The column above a node, and a rod or a plate to each of the next two columns.
  void draw_cell(const Canvas& canvas, const Index3& node) const {
    const double plate_share = std::clamp(1.5 * (phantom_.volume_fraction - 0.08), 0.0, 0.5);
    const Rod column = rod(node, 2);
    canvas.draw(column);
    Dice dice(phantom_.seed, node, 4);
    for (int axis = 0; axis < 2; ++axis) {
      if (dice.chance() < kCrossRodShare) canvas.draw(rod(node, axis));
      if (dice.chance() >= plate_share) continue;
      const Rod other = rod(neighbour(node, axis), 2);
      const int steps = std::max(column.steps(), other.steps()) / 2 + 1;
      for (int i = 0; i <= steps; ++i) {
        const double t = 1.0 * i / steps;
        canvas.draw({column.point(t), other.point(t), {}, 0.45 * phantom_.strut_voxels});
      }
    }
  }

  TrabecularPhantom phantom_;
  Index3 shape_;
  Vector3 cell_;
};

/// Bisects on the middle of the box, which is all of it unless it holds many cells.
double find_spacing(const TrabecularPhantom& phantom) {
  // Rods alone, if they did not overlap, would fill 2.2 (diameter / spacing)^2.
  const double guess = phantom.strut_voxels * std::sqrt(2.2 / phantom.volume_fraction);
  Index3 sample = phantom.shape;
  const std::int64_t widest = std::max<std::int64_t>(160, std::lround(12 * guess));
  for (std::int64_t& side : sample) side = std::min(side, widest);
  const double wanted = phantom.volume_fraction * sample[0] * sample[1] * sample[2];
  double dense = guess / 2;
  double sparse = guess * 2;
  double spacing = guess;
  for (int step = 0; step < 12; ++step) {
    spacing = std::sqrt(dense * sparse);
    const double excess = Network(phantom, sample, spacing).draw().count() / wanted - 1;
    if (std::abs(excess) < 0.003) break;
    (excess > 0 ? dense : sparse) = spacing;
  }
  return spacing;
}

}  // namespace

Mask draw_trabeculae(const TrabecularPhantom& phantom) {
  return Network(phantom, phantom.shape, find_spacing(phantom)).draw();
}

}  // namespace voxphys
