// The first half of coarsening, which each tile does alone: cells become patches, and the corners
// of patches that hold the same material together become one parent.
//
// A patch has 3 x 3 x 3 positions, numbered with x fastest. A node interpolates from the 1, 2, 4 or
// 8 corners nearest to its position. Two patches that have a node in common share those corners,
// so struts that lie in one coarse cell without touching keep separate parents.
#pragma once

#include <functional>

#include "engine/grid/mesh.hpp"

namespace voxphys {

/// The parents that one node interpolates from, in the order of their positions.
struct Parents {
  std::array<std::uint16_t, 8> numbers;
  std::uint8_t count;
  /// Only weak cells of the tile touch the node.
  bool weak;
};

struct TilePatches {
  /// Records as engine/grid/tile.h lays them out.
  std::vector<std::uint16_t> records;
  /// The traits and scale of the coarse cell that each patch adds.
  std::vector<std::pair<CellTraits, float>> cells;
  std::uint32_t parents = 0;
  /// For each slot of the tile.
  std::vector<Parents> slots;
  /// Whether each parent belongs to weak patches.
  std::vector<bool> weak_parents;
  /// Pairs of a weak parent and a strong one at the same position that it touches.
  std::vector<std::array<std::uint16_t, 2>> contacts;
  /// Each weak patch that touches strong ones, and its parents with those in place of its own.
  std::vector<std::pair<std::uint32_t, std::array<std::uint16_t, 8>>> bridges;
};

/// Fills in the traits of a tile's cells.
using TraitsOf = std::function<void(std::uint32_t tile, std::span<CellTraits>)>;

std::vector<TilePatches> find_patches(const Level& level, const TraitsOf& traits_of);

}  // namespace voxphys
