// Schaefer and Turek's case 3D-1Z, with the default collision and walls:
// bench_cylinder [CELLS_ACROSS_THE_CYLINDER]. Lengths below are in diameters or in cells.
#include <fmt/core.h>

#include <cmath>

#include "core/threads.hpp"
#include "flow/lattice/lattice.hpp"

using namespace voxphys;
using namespace voxphys::physics::flow;

namespace {

constexpr double kLength = 25, kHeight = 4.1, kReynolds = 20;
constexpr double kMeanSpeed = 0.04;

struct Channel {
  /// In cells.
  double diameter;

  Vector3 place(const Index3& cell, int direction, double along) const {
    Vector3 point{};
    for (int a = 0; a < 3; ++a) {
      point[a] = (cell[a] + 0.5 + along * kVelocities[direction][a]) / diameter;
    }
    return point;
  }
  static bool in_cylinder(const Vector3& p) { return std::hypot(p[0] - 5, p[1] - 2) <= 0.5; }
  static bool in_walls(const Vector3& p) {
    return std::min(p[1], p[2]) <= 0 || std::max(p[1], p[2]) >= kHeight;
  }
  static bool is_solid(const Vector3& p) { return in_cylinder(p) || in_walls(p); }

  Crossing crossing(const Index3& cell, int direction) const {
    if (!is_solid(place(cell, direction, 1))) {
      const auto [x, y, z] = place(cell, direction, 0.5);
      return {.opening = x < 1 ? 0 : 1, .profile = y * (kHeight - y) * z * (kHeight - z)};
    }
    double inside = 0;
    for (int halving = 1; halving < 20; ++halving) {
      const double further = inside + std::ldexp(1, -halving);
      if (!is_solid(place(cell, direction, further))) inside = further;
    }
    return {inside};
  }

  Mask fluid() const {
    const auto cells = [&](double length) { return std::llround(length * diameter); };
    Mask mask({cells(kLength), cells(kHeight), cells(kHeight)});
    const auto [width, height, depth] = mask.shape();
    for (std::int64_t i = 0; i < width * height * depth; ++i) {
      const Index3 cell{i % width, i / width % height, i / width / height};
      if (!is_solid(place(cell, 0, 0))) mask.set(cell[0], cell[1], cell[2]);
    }
    return mask;
  }
};

/// The momentum that a link gives to the wall in a step: what leaves and what returns.
double exchange(Lattice& lattice, const Index3& cell, int d, double fraction) {
  const auto at = [&](const Index3& where) {
    return lattice.populations(lattice.cells().number(where), 1);
  };
  const Array<float> own = at(cell);
  const double stored = own[opposite(d)];
  const auto& c = kVelocities[d];
  const Index3 behind{cell[0] - c[0], cell[1] - c[1], cell[2] - c[2]};
  if (lattice.cells().number(behind) < 0) return 2 * stored;
  if (fraction < 0.5) return 2 * stored + (1 - 2 * fraction) * (own[d] - stored);
  return stored + 2 * fraction * stored - (2 * fraction - 1) * at(behind)[opposite(d)];
}

/// The coefficients of drag and lift.
std::array<double, 2> coefficients(const Channel& channel, const Mask& fluid, Lattice& lattice) {
  std::array<double, 2> force{};
  for (std::int64_t z = 0; z < fluid.shape()[2]; ++z) {
    fluid.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      if (std::abs(x / channel.diameter - 5) > 1) return;
      for (int d = 1; d < kDirections; ++d) {
        if (!Channel::in_cylinder(channel.place({x, y, z}, d, 1))) continue;
        const double given =
            exchange(lattice, {x, y, z}, d, channel.crossing({x, y, z}, d).fraction);
        for (int a = 0; a < 2; ++a) force[a] += given * kVelocities[d][a];
      }
    });
  }
  const double scale = 2 / (std::pow(kMeanSpeed * channel.diameter, 2) * kHeight);
  return {force[0] * scale, force[1] * scale};
}

}  // namespace

int main(int count, char** words) try {
  const Channel channel{count > 1 ? std::stod(words[1]) : 20};
  const Mask fluid = channel.fluid();
  const FlowDomain domain{
      fluid,
      {},
      {{{-1, 0, 0}, Drive::kFlow}, {{1, 0, 0}, Drive::kPressure}},
      [&](const Index3& cell, int direction) { return channel.crossing(cell, direction); }};
  const auto device = open_device(list_devices(Backend::kCpu).front());
  Communicator ranks;
  Lattice lattice(domain, {.viscosity = kMeanSpeed * channel.diameter / kReynolds}, *device, ranks);
  const std::array drives{-kMeanSpeed * std::pow(kHeight * channel.diameter, 2), 0.0};
  // Sound runs to the outlet and back twice in a round, so means over one are free of it.
  constexpr int kSamples = 8;
  const std::int64_t round = std::llround(4 * std::sqrt(3) * kLength * channel.diameter);
  lattice.advance(round, drives);
  for (double last = 0;;) {
    double drag = 0;
    double lift = 0;
    for (int sample = 0; sample < kSamples; ++sample) {
      lattice.advance(round / kSamples, drives);
      const auto now = coefficients(channel, fluid, lattice);
      drag += now[0] / kSamples;
      lift += now[1] / kSamples;
    }
    fmt::print("step {}: drag {:.3f} (6.05 to 6.25), lift {:.4f} (0.008 to 0.010)\n",
               lattice.steps(), drag, lift);
    if (!(std::abs(drag - last) > 0.01)) return drag > 6.05 && drag < 6.25 ? 0 : 1;
    last = drag;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
