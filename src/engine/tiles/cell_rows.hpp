// The walk over a level's cells that assembles its matrix on the host.
#pragma once

#include <array>
#include <vector>

#include "engine/grid/level.hpp"

namespace voxphys {

/// Calls `visit(rows, scale)` for each cell, with the first row of each of its eight corners in a
/// matrix that has `width` rows for a node.
template <class Visitor>
void visit_cell_rows(const Level& level, std::ptrdiff_t width, const Visitor& visit) {
  std::vector<std::ptrdiff_t> by_place(level.layout.places);
  for (std::uint32_t tile = 0; tile < level.tile_count(); ++tile) {
    const Tile& begin = level.tiles[tile];
    const Tile& end = level.tiles[tile + 1];
    for (auto node = begin.node; node < end.node; ++node) {
      by_place[level.node_places[node]] = width * node;
    }
    for (auto slot = begin.slot; slot < end.slot; ++slot) {
      by_place[level.slot_places[slot] & kPlaceBits] = width * level.slot_nodes[slot];
    }
    for (auto cell = begin.cell; cell < end.cell; ++cell) {
      const auto places = level.corners(cell);
      std::array<std::ptrdiff_t, 8> rows{};
      for (int corner = 0; corner < 8; ++corner) rows[corner] = by_place[places[corner]];
      visit(rows, level.scales.empty() ? 1.0 : level.scales[cell]);
    }
  }
}

}  // namespace voxphys
