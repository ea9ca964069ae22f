#include "flow/vessel/vessel.hpp"

#include <fmt/core.h>

#include <numbers>

#include "image/components.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::flow {
namespace {

/// In cells. An opening's profile needs a cell between its axis and its wall.
constexpr double kMinRadius = 1.5;
/// Below this radius a pipe's errors pass 10%.
constexpr double kCoarseRadius = 4;

void check_sizes(const Vessel& vessel, double cell_size, std::vector<std::string>& notes) {
  const auto narrowest = std::ranges::min_element(vessel.openings, {}, &Opening::radius);
  const double radius = narrowest->radius();
  if (radius >= kCoarseRadius * cell_size) return;
  const int number = vessel.numbers[narrowest - vessel.openings.begin()];
  const std::string fact = fmt::format("has a radius of {:.3g} mm, which is only {:.2g} cells",
                                       radius, radius / cell_size);
  if (radius < kMinRadius * cell_size) {
    throw InputError(
        "opening {0} {1}. Check `units`, give `cell_size` {2:.2g}, or make it a wall with "
        "`closed` {0}",
        number, fact, radius / (2 * kCoarseRadius));
  }
  notes.push_back(fmt::format("Opening {} {}. Expect errors of 10% and more.", number, fact));
}

/// For each opening, the connected component that most of its links lie in, or -1 if it has none.
std::vector<std::int64_t> pieces_at_openings(const Vessel& vessel, const Components& components) {
  const std::vector<int> openings = vessel.opening_of_triangles();
  std::vector<std::vector<std::int64_t>> found(vessel.openings.size());
  Surface ends{vessel.surface.points, {}};
  std::vector<int> owners;
  for (std::size_t t = 0; t < openings.size(); ++t) {
    if (openings[t] < 0) continue;
    ends.triangles.push_back(vessel.surface.triangles[t]);
    owners.push_back(openings[t]);
  }
  LinkCuts(ends, vessel.grid, vessel.fluid)
      .for_each([&](const Index3& cell, const Index3& /*step*/, const LinkCuts::Cut& cut) {
        found[owners[cut.triangle]].push_back(components.piece_at(cell));
      });
  std::vector<std::int64_t> pieces;
  for (std::vector<std::int64_t>& each : found) {
    std::ranges::sort(each);
    pieces.push_back(each.empty() ? -1 : each[each.size() / 2]);
  }
  return pieces;
}

}  // namespace

double Vessel::length() const {
  double sections = 0;
  for (const Opening& opening : openings)
    sections += std::numbers::pi * std::pow(opening.radius(), 2);
  return 2 * volume() / sections;
}

double Vessel::radial_share(int opening, const Index3& cell, int direction) const {
  const auto [x, y, z] = kVelocities[direction];
  return openings[opening].radial_share(position(cell) +
                                        cell_size() / 2 * Vector3{1.0 * x, 1.0 * y, 1.0 * z});
}

std::vector<int> Vessel::opening_of_triangles() const {
  std::vector<int> owners(surface.triangles.size(), -1);
  for (int k = 0; k < std::ssize(openings); ++k) {
    for (const std::int32_t t : openings[k].triangles) owners[t] = k;
  }
  return owners;
}

Surface Vessel::wall() const {
  const std::vector<int> owners = opening_of_triangles();
  Surface wall;
  std::vector<std::int32_t> places(surface.points.size(), -1);
  for (std::int32_t t = 0; t < surface.given_triangles(); ++t) {
    if (owners[t] >= 0) continue;
    for (const std::int32_t point : wall.triangles.emplace_back(surface.triangles[t]))
      places[point] = 0;
  }
  for (std::size_t point = 0; point < places.size(); ++point) {
    if (places[point] < 0) continue;
    places[point] = static_cast<std::int32_t>(wall.points.size());
    wall.points.push_back(surface.points[point]);
  }
  for (Triangle& triangle : wall.triangles) {
    for (std::int32_t& point : triangle) point = places[point];
  }
  return wall;
}

std::vector<std::string> cut_into_cells(Vessel& vessel, double cell_size) {
  std::vector<std::string> notes;
  check_sizes(vessel, cell_size, notes);
  vessel.grid = grid_around(vessel.surface, cell_size);
  vessel.fluid = voxelise(vessel.surface, vessel.grid);
  if (const std::int64_t cleared = part_at_thin_walls(vessel.surface, vessel.grid, vessel.fluid)) {
    notes.push_back(
        fmt::format("{} cells were left out to keep walls that nearly touch apart.", cleared));
  }
  const Components components(vessel.fluid, Contact::kFace);
  const std::vector<std::int64_t> pieces = pieces_at_openings(vessel, components);
  for (std::size_t k = pieces.size() - 1; k > 0; --k) {
    if (pieces[k] == pieces[0] && pieces[0] >= 0) continue;
    notes.push_back(fmt::format(
        "No fluid cells lead from the inlet to opening {}, so it is left out. If the vessel does, "
        "give a smaller `cell_size`.",
        vessel.numbers[k]));
    vessel.openings.erase(vessel.openings.begin() + k);
    vessel.numbers.erase(vessel.numbers.begin() + k);
  }
  if (vessel.openings.size() < 2) {
    throw InputError(
        "no fluid cells lead from the inlet to an outlet. If the vessel narrows to less than "
        "{:.3g} mm, give a smaller `cell_size`",
        2 * cell_size);
  }
  std::vector<bool> kept(components.pieces().size());
  kept[pieces[0]] = true;
  vessel.fluid_cells = components.pieces()[pieces[0]].voxels;
  if (const auto dropped = vessel.fluid.count() - vessel.fluid_cells;
      dropped > vessel.fluid_cells / 1000) {
    notes.push_back(fmt::format("{} cells that the inlet does not feed were left out.", dropped));
  }
  components.keep(kept, vessel.fluid);
  return notes;
}

std::int64_t width_at(const Mask& fluid, const Index3& cell) {
  Index3 runs{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    for (const int step : {-1, 1}) {
      Index3 next = cell;
      for (next[axis] += step; fluid.has(next); next[axis] += step) ++runs[axis];
    }
  }
  std::ranges::sort(runs);
  return runs[1];
}

}  // namespace voxphys::physics::flow
