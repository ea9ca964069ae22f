// The cells of a model that comes ready-made from another program.
#pragma once

#include <memory>

#include "bone/model/conditions.hpp"
#include "engine/grid/morton_order.hpp"

namespace voxphys::physics::bone {

/// What an index of CellProperties can tell apart.
constexpr std::size_t kMaxTableMaterials = 65535;

/// The corners of a cell in the order of Abaqus, VTK and ParOSol.
constexpr std::array<Index3, 8> kHexahedronCorners{
    {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}}};

struct CellTable {
  MortonOrder order;
  /// As in CellProperties, but in that order.
  Array<float> moduli = {};
  Array<std::uint16_t> materials = {};
};

/// For Model::properties.
std::function<CellProperties(const VoxelGrid&)> properties_from(
    std::shared_ptr<const CellTable> table);

/// The properties of all cells of a model that has its box. It takes no other rank's help.
CellTable tabulate(const Model& model);

/// The numbers of a voxel's corners in that order.
std::array<std::int64_t, 8> corner_numbers(const MortonOrder& nodes, const Index3& voxel);

}  // namespace voxphys::physics::bone
