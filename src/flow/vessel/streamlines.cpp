#include "flow/vessel/streamlines.hpp"

#include <numbers>

#include "core/threads.hpp"

namespace voxphys::physics::flow {
namespace {

/// Interpolates trilinearly, with zero outside the fluid. The place is in cells.
Vector3 velocity_at(const CellNumbers& cells, const FlowField& field, const Vector3& place) {
  Vector3 velocity{};
  for (int corner = 0; corner < 8; ++corner) {
    Index3 cell{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = std::llround(std::floor(place[axis])) + (corner >> axis & 1);
      weight *= 1 - std::abs(place[axis] - cell[axis]);
    }
    const std::int64_t number = cells.number(cell);
    for (int axis = 0; axis < 3 && number >= 0; ++axis) {
      velocity[axis] += weight * field.velocity[3 * number + axis];
    }
  }
  return velocity;
}

/// Integrates by the midpoint rule. `step` is in cells, and negative to go upstream.
void follow(const Vessel& vessel, const CellNumbers& cells, const FlowField& field, Vector3 place,
            double step, double max_cells, Streamline& line) {
  for (int taken = 0; taken * std::abs(step) < max_cells; ++taken) {
    const Vector3 velocity = velocity_at(cells, field, place);
    if (!vessel.fluid.has(
            {std::llround(place[0]), std::llround(place[1]), std::llround(place[2])}) ||
        !(length(velocity) > 0)) {
      return;
    }
    line.points.push_back(vessel.grid.position(place));
    line.speeds.push_back(length(velocity));
    const Vector3 ahead = velocity_at(cells, field, place + step / 2 * normalised(velocity));
    if (!(dot(ahead, velocity) > 0)) return;
    place = place + step * normalised(ahead);
  }
}

}  // namespace

std::vector<Streamline> trace_streamlines(const Vessel& vessel, const CellNumbers& cells,
                                          const FlowField& field) {
  constexpr int kFromInlet = 60;
  constexpr int kFromWithin = 30;
  constexpr double kStep = 0.5;
  const Opening& inlet = vessel.openings[0];
  const double extent = length(Bounds(vessel.surface.points).size()) / vessel.cell_size();
  const std::array<Vector3, 2> plane = across(inlet.normal);
  std::vector<Streamline> lines(kFromInlet + 2 * kFromWithin);
  parallel_for(std::ssize(lines), [&](std::int64_t i) {
    if (i < kFromInlet) {
      // As a sunflower's seeds lie.
      const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
      const double radius =
          0.85 * std::ranges::min(inlet.outline) * std::sqrt((i + 0.5) / kFromInlet);
      const Vector3 seed = inlet.centre - 1.5 * vessel.cell_size() * inlet.axis +
                           radius * (std::cos(angle) * plane[0] + std::sin(angle) * plane[1]);
      return follow(vessel, cells, field, vessel.grid.index_of(seed), kStep, 6 * extent, lines[i]);
    }
    const std::int64_t seed = (i - kFromInlet) / 2;
    const auto [x, y, z] = cells.voxel((2 * seed + 1) * cells.count() / (2 * kFromWithin));
    follow(vessel, cells, field, {1.0 * x, 1.0 * y, 1.0 * z}, i % 2 == 0 ? kStep : -kStep,
           extent / 2, lines[i]);
  });
  return lines;
}

}  // namespace voxphys::physics::flow
