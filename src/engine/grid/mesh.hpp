// A coarse level before it has tiles: cells that name their nodes.
#pragma once

#include "engine/grid/level.hpp"

namespace voxphys {

/// What coarsening needs to know of a cell, and kernels do not.
struct CellTraits {
  /// The Morton key of its position.
  std::uint64_t key : 63;
  /// It is far softer than the rest, as marrow is.
  std::uint64_t weak : 1;
};

struct MeshCell {
  CellTraits traits;
  float scale;
  std::array<std::uint32_t, 8> nodes;
};

struct Mesh {
  /// In any order. Cells with the same nodes add up to one.
  Array<MeshCell> cells;
  std::uint32_t nodes = 0;
  /// The nodes that other ranks may have too.
  std::vector<Labelled> shared;
  /// The node of each parent of the finer level.
  Array<std::uint32_t> parent_nodes;
};

/// Moves the meshes of each `stride` ranks to the first of them, and returns the way that the
/// parents take.
Halo gather_mesh(Mesh& mesh, int stride, Communicator& ranks);

/// Cuts the Morton curve through the cells into tiles of at most `places` nodes. Renumbers the
/// mesh's parent nodes to match, and fills `traits` for the level's cells.
Level tile_mesh(Mesh& mesh, std::uint32_t places, Array<CellTraits>& traits, Communicator& ranks);

}  // namespace voxphys
