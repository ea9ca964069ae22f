// The 7-point stencil of the heat equation, with time skewing, on all threads.
#pragma once

#include <array>

#include "engine/kernels/kernel_options.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The largest number of steps in one trip through memory.
constexpr int kMaxSkew = 16;

struct StencilTiling {
  /// The steps of one trip through memory.
  int skew;
  /// The points that one task writes, along x, y and z.
  std::array<Index, 3> tile;
  /// The rows along y that a task takes through all its planes at once.
  Index band;
  /// Both are at least 1, because tiles and bands overlap: updates for each useful one, and points
  /// read from beyond the second-level cache for each written.
  double updates, reads;
};

/// What apply_stencil() does on the calling thread's team.
StencilTiling stencil_tiling(const std::array<Index, 3>& shape, Index steps, Index real_bytes,
                             int skew = 0);

}  // namespace VOXPHYS_INTERNAL voxphys
