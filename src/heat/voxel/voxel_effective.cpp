#include "heat/voxel/voxel_effective.hpp"

namespace voxphys {

std::vector<BoxCrossing> find_crossings(Mask& body, const std::vector<int>& axes) {
  const Components components(body, Contact::kCorner);
  const std::vector<Piece>& pieces = components.pieces();
  const auto crosses = [&](const Piece& piece, int axis) {
    return piece.box.extent(axis) == body.shape()[axis];
  };
  std::vector<bool> kept(pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    kept[i] = std::ranges::any_of(axes, [&](int axis) { return crosses(pieces[i], axis); });
  }
  std::vector<BoxCrossing> crossings;
  for (const int axis : axes) {
    BoxCrossing& crossing = crossings.emplace_back(BoxCrossing{axis});
    std::vector<bool> idle(pieces.size());
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      crossing.is_open = crossing.is_open || crosses(pieces[i], axis);
      idle[i] = kept[i] && !crosses(pieces[i], axis);
    }
    if (!crossing.is_open || std::ranges::count(idle, true) == 0) continue;
    const auto voxels = std::make_shared<Mask>(body);
    components.keep(idle, *voxels);
    crossing.idle = voxels;
  }
  if (std::ranges::count(kept, false) > 0) components.keep(kept, body);
  return crossings;
}

std::vector<HeatBoundary> plates_of(const BoxCrossing& crossing) {
  std::vector<HeatBoundary> plates{{"upper", {HeatSite::kBoxFaces, 2U << 2 * crossing.axis}, 0.0},
                                   {"lower", {HeatSite::kBoxFaces, 1U << 2 * crossing.axis}, 1.0}};
  if (crossing.idle) plates.push_back({"idle", {HeatSite::kVoxels, 0, crossing.idle}, 0.0});
  return plates;
}

double conductance_between_plates(VoxelSolver& solver, int axis) {
  VoxelSystem& system = solver.system();
  const VoxelGrid& grid = system.mesh().grid();
  const double slope = 1.0 / system.mesh().model().body.shape()[axis];
  {
    Array<double> ramp(system.nodes());
    parallel_for(grid.level.tile_count(), [&](std::uint32_t tile) {
      grid.visit_nodes(tile, [&](std::uint32_t node, const Index3& position) {
        ramp[node] = 1 - slope * position[axis] - system.reference();
      });
    });
    system.engine().write(system.rises(), 0, ramp);
  }
  system.set_held(system.held_rises(0), system.rises());
  // The energy is good to the square of the temperatures' error, unlike the flow through a plate.
  return system.conductance() * solver.minimise_energy();
}

}  // namespace voxphys
