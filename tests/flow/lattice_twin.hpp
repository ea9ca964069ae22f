// D3Q19 as the textbooks give it: a full box, two copies, double precision.
#pragma once

#include <cmath>
#include <map>

#include "flow/lattice/lattice.hpp"

namespace voxphys::twin {

using namespace physics::flow;

class PlainLattice {
 public:
  using Cell = std::array<double, kDirections>;

  PlainLattice(const FlowDomain& domain, Fluid fluid) : domain_(domain), fluid_(std::move(fluid)) {}

  /// By z, y and x, which is the lattice's order.
  std::map<Index3, Cell> cells;

  /// Openings move outward at `speed` times their profile.
  void step(double speed) {
    std::map<Index3, Cell> left;
    for (const auto& [key, f] : cells) left[key] = collided(f);
    for (auto& [key, f] : cells) {
      f[0] = left[key][0];
      for (int d = 1; d < kDirections; ++d) f[opposite(d)] = returning(left, key, d, speed);
    }
  }

  static Vector3 momentum(const Cell& f) {
    Vector3 sum{};
    for (int d = 0; d < kDirections; ++d) {
      for (int i = 0; i < 3; ++i) sum[i] += kVelocities[d][i] * f[d];
    }
    return sum;
  }

 private:
  static double along(int d, const Vector3& v) {
    return kVelocities[d][0] * v[0] + kVelocities[d][1] * v[1] + kVelocities[d][2] * v[2];
  }

  /// By iteration on the shear rate.
  double viscosity(const Cell& excess) const {
    if (!fluid_.viscosity_at) return fluid_.viscosity;
    double squares = 0;
    for (int i = 0; i < 9; ++i) {
      double entry = 0;
      for (int d = 0; d < kDirections; ++d) {
        const auto& c = kVelocities[d];
        const double trace = i % 4 == 0 ? (c[0] * c[0] + c[1] * c[1] + c[2] * c[2]) / 3.0 : 0;
        entry += (c[i / 3] * c[i % 3] - trace) * excess[d];
      }
      squares += entry * entry;
    }
    double found = fluid_.viscosity_at(0);
    for (int i = 0; i < 20; ++i) {
      found = fluid_.viscosity_at(1.5 / (3 * found + 0.5) * std::sqrt(2 * squares));
    }
    return found;
  }

  Cell collided(Cell f) const {
    double mass = 0;
    for (const double each : f) mass += each;
    const Vector3 j = momentum(f);
    Vector3 u = j;
    for (int i = 0; i < 3; ++i) u[i] += fluid_.force[i] / 2;
    Cell excess;
    for (int d = 0; d < kDirections; ++d) {
      const double carried =
          4.5 * along(d, u) * along(d, u) - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
      excess[d] = f[d] - lattice_weight(d) * (mass + 3 * along(d, j) + fluid_.inertia * carried);
    }
    const double even = 3 * viscosity(excess);
    const double odd = fluid_.collision == Collision::kTrt ? fluid_.magic / even : even;
    for (int d = 0; d < kDirections; ++d) {
      f[d] += 3 * lattice_weight(d) * along(d, fluid_.force) -
              (excess[d] + excess[opposite(d)]) / (2 * even + 1) -
              (excess[d] - excess[opposite(d)]) / (2 * odd + 1);
    }
    return f;
  }

  /// What streams into a cell against direction d, if fluid lies that way.
  std::optional<double> streamed(const std::map<Index3, Cell>& left, Index3 key, int d) const {
    std::array<int, 3> way = kVelocities[opposite(d)];
    double sign = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t size = domain_.fluid.shape()[axis];
      std::int64_t& index = key[2 - axis] += kVelocities[d][axis];
      if (domain_.faces[axis] == Faces::kPeriodic) index = (index + size) % size;
      if (domain_.faces[axis] == Faces::kMirrored && (index < 0 || index == size)) {
        index = index < 0 ? 0 : size - 1;
        way[axis] *= -1;
        sign *= -1;
      }
    }
    if (!left.contains(key)) return {};
    return sign * left.at(key)[std::ranges::find(kVelocities, way) - kVelocities.begin()];
  }

  double returning(const std::map<Index3, Cell>& left, const Index3& key, int d, double speed) {
    if (const auto value = streamed(left, key, d)) return *value;
    const Cell& f = left.at(key);
    if (!domain_.crossing) return f[d];
    const auto [q, opening, profile] = domain_.crossing({key[2], key[1], key[0]}, d);
    if (opening >= 0) {
      const double outward = along(d, domain_.openings[opening].normal);
      return f[d] - 6 * lattice_weight(d) * outward * profile * speed;
    }
    if (q >= 0.5) return (f[d] + (2 * q - 1) * f[opposite(d)]) / (2 * q);
    return 2 * q * f[d] + (1 - 2 * q) * streamed(left, key, opposite(d)).value_or(f[d]);
  }

  const FlowDomain& domain_;
  Fluid fluid_;
};

}  // namespace voxphys::twin
