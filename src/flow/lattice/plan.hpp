// One rank's part of a domain, laid out as flow/lattice/layout.h describes.
#pragma once

#include "comm/halo.hpp"
#include "flow/lattice/cell_numbers.hpp"
#include "flow/lattice/domain.hpp"

namespace voxphys::physics::flow::lattice {

#include "flow/lattice/layout.h"

/// Ranks take equal stretches of the numbering.
inline std::int64_t first_cell_of(int rank, int ranks, std::int64_t cells) {
  return (cells * rank + ranks - 1) / ranks;
}

/// Closed ports whose populations go to another closed port, here or on another rank.
struct PortExchange {
  /// Their places in `walls`. Those whose partner is on this rank come first, and then those of
  /// each peer.
  std::vector<std::uint32_t> places;
  /// Their places in the halo buffer, as receive_ports takes them. The values from other ranks
  /// follow all that are sent.
  std::vector<std::uint32_t> sources;
  Halo halo;
};

struct Plan {
  /// This rank's first cell, in the numbering of all ranks.
  std::int64_t first_cell = 0;
  std::uint32_t cells = 0;
  Array<Block> blocks;
  /// Opposite ports' arrays are equally long.
  Arrays arrays{};
  /// The values in all arrays, and in `walls`, with room for a vector to read past the last.
  std::size_t link_values = 0;
  std::size_t wall_values = 0;
  /// Empty if all walls lie half way.
  Array<float> cuts;
  std::vector<OpeningCell> opening_cells;
  /// For each of those, kPorts weights: the outflow through the port at unit speed.
  std::vector<float> opening_weights;
  PortExchange exchange;
};

Plan make_plan(const FlowDomain& domain, const CellNumbers& numbers, int rank, int ranks);

}  // namespace voxphys::physics::flow::lattice
