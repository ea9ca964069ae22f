#pragma once

#include <deque>

#include "engine/grid/voxel_grid.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// Coarsens at least once, and until one rank holds a level of at most `coarsest_nodes` or the box
/// has shrunk to one cell. Returns the coarse levels, and gives all but the last their transfer.
std::deque<Level> build_hierarchy(VoxelGrid& grid, std::uint32_t coarsest_nodes,
                                  Communicator& ranks, Monitor& monitor);

}  // namespace voxphys
