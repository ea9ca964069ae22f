#include "bone/model/cell_table.hpp"

namespace voxphys::physics::bone {
namespace {

/// Calls `visit(cell, number)` on all threads.
template <class Visitor>
void pair_cells(const VoxelGrid& grid, const MortonOrder& order, const Visitor& visit) {
  parallel_for(grid.level.tile_count(), [&](std::uint32_t tile) {
    grid.visit_cells(tile,
                     [&](std::uint32_t cell, const Index3& voxel) { visit(cell, order[voxel]); });
  });
}

}  // namespace

std::function<CellProperties(const VoxelGrid&)> properties_from(
    std::shared_ptr<const CellTable> table) {
  return [table = std::move(table)](const VoxelGrid& grid) {
    CellProperties found{Array<float>(grid.level.cell_count())};
    if (!table->materials.empty()) found.materials.resize(found.moduli.size());
    pair_cells(grid, table->order, [&](std::uint32_t cell, std::int64_t number) {
      found.moduli[cell] = table->moduli[number];
      if (!found.materials.empty()) found.materials[cell] = table->materials[number];
    });
    return found;
  };
}

CellTable tabulate(const Model& model) {
  CellTable table{MortonOrder(model.bone, MortonOrder::kVoxels)};
  table.moduli.assign(table.order.size(), static_cast<float>(model.modulus));
  if (!model.properties) return table;
  Communicator alone;
  const VoxelGrid grid = build_voxel_grid(model.bone, model.box, {{16, 16, 16}, 0}, alone);
  const CellProperties found = model.properties(grid);
  table.materials.resize(found.materials.size());
  pair_cells(grid, table.order, [&](std::uint32_t cell, std::int64_t number) {
    table.moduli[number] = found.moduli[cell];
    if (!found.materials.empty()) table.materials[number] = found.materials[cell];
  });
  return table;
}

std::array<std::int64_t, 8> corner_numbers(const MortonOrder& nodes, const Index3& voxel) {
  std::array<std::int64_t, 8> numbers{};
  std::ranges::transform(kHexahedronCorners, numbers.begin(), [&](const Index3& step) {
    return nodes[{voxel[0] + step[0], voxel[1] + step[1], voxel[2] + step[2]}];
  });
  return numbers;
}

}  // namespace voxphys::physics::bone
