// The 7-point stencil of the heat equation, with time skewing, on all threads.
#pragma once

#include <array>

#include "engine/kernels/kernel_options.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// A step replaces each inner point by centre times itself plus neighbour times the sum of its six
/// neighbours, which is 8 operations. The outermost layer of points stays as it is.
template <class Real>
struct Stencil {
  /// x, y, z, with x fastest.
  std::array<Index, 3> shape;
  Real centre, neighbour;
};

/// The largest number of steps in one trip through memory.
constexpr int kMostSkew = 16;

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

/// Writes the state after `steps` to `out`. A `skew` of 0 is chosen from the shape and the cache,
/// and 1 is a plain sweep. The bits depend neither on it nor on the number of threads.
///
/// More steps than one trip takes need a third array, which is allocated unless `spare` is given.
/// None of the three overlap.
template <class Real>
void apply_stencil(const Stencil<Real>& stencil, Index steps, const Real* in, Real* out,
                   int skew = 0, const KernelOptions& options = {}, Real* spare = nullptr);

}  // namespace VOXPHYS_INTERNAL voxphys
