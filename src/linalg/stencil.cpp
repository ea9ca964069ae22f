#include "linalg/stencil.hpp"

#include <cmath>

#include "core/threads.hpp"
#include "linalg/cpu_routine.hpp"

namespace voxphys {
namespace {

#include "linalg/stencil_tile.h"

using Shape = std::array<Index, 3>;

Index round_up(Index count, Index unit) {
  return parts_of(count, unit) * unit;
}

Index tile_count(const Shape& shape, const Shape& tile) {
  return parts_of(shape[0], tile[0]) * parts_of(shape[1], tile[1]) * parts_of(shape[2], tile[2]);
}

/// The points along x that a tile reads on either side, in whole cache lines of `line` points.
Index side_rim(Index skew, Index line) {
  return round_up(skew, line);
}

/// The tallest tiles that fit in the cache if rows are cut into `across` parts.
StencilTiling tiling_for(const Shape& shape, int skew, Index across, Index real_bytes) {
  const Index line = 64 / real_bytes;
  Shape tile{round_up(parts_of(shape[0], across), line), 0, 0};
  const Index width = std::min(tile[0] + 2 * side_rim(skew, line), shape[0]);
  // The queue, three planes of the input and one of the output.
  const Index row_bytes = (2 * skew + 3) * (width + line) * real_bytes;
  const Index rows = second_level_cache_bytes() * 80 / 100 / row_bytes;
  const Index down = rows >= shape[1] ? 1 : parts_of(shape[1], std::max<Index>(rows - skew, 4));
  tile[1] = parts_of(shape[1], down);
  // Cuts along z give every thread as many tiles as the others.
  tile[2] = shape[2];
  const Index threads =
      std::clamp<Index>(shape[0] * shape[1] * shape[2] / 16384, 1, thread_count());
  const Index columns = tile_count(shape, tile);
  Index cuts = 1;
  while (round_up(columns * cuts, threads) * 16 > columns * cuts * 17) ++cuts;
  tile[2] = parts_of(shape[2], cuts);

  const auto covered = [&](int axis, double rim) {
    return 1 + 2 * rim * (parts_of(shape[axis], tile[axis]) - 1) / shape[axis];
  };
  const double along_x = covered(0, side_rim(skew, line));
  const double mean_rim = (skew - 1) / 2.0;
  return {skew, tile,
          (1 + (along_x - 1) * (skew - 1) / skew) * covered(1, mean_rim) * covered(2, mean_rim),
          along_x * covered(1, skew) * covered(2, skew)};
}

/// The time of a point's step, in updates within the cache.
double cost_of(const StencilTiling& tiling, Index steps, Index real_bytes) {
  // Starting a row costs as much as some cache lines of it, and short rows stream badly.
  const double starts = 1 + 6.0 * 64 / (tiling.tile[0] * real_bytes);
  const double trips = static_cast<double>(parts_of(steps, tiling.skew)) / steps;
  return starts * (tiling.updates + trips * (tiling.reads + 2));
}

template <class Real>
void run_trip(const Stencil<Real>& stencil, const Shape& size, Index steps, const Real* in,
              Real* out, const KernelOptions& options) {
  constexpr Index kLine = 64 / sizeof(Real);
  const CpuRoutine kernel(algebra_program(), kPrecisionOf<Real>, "stencil_tile", options);
  const Shape& shape = stencil.shape;
  run_tasks(tile_count(shape, size), true, options.monitor, [&](Index task) {
    StencilTile tile{.steps = steps};
    for (const int axis : {0, 1, 2}) {
      const Index parts = parts_of(shape[axis], size[axis]);
      tile.shape[axis] = shape[axis];
      tile.begin[axis] = task % parts * size[axis];
      tile.end[axis] = std::min(tile.begin[axis] + size[axis], shape[axis]);
      task /= parts;
    }
    tile.left = std::max<Index>(tile.begin[0] - side_rim(steps, kLine), 0);
    tile.right = std::min(tile.end[0] + side_rim(steps, kLine), shape[0]);
    // Odd numbers of cache lines spread rows and planes over the cache's sets.
    tile.row_stride = (parts_of(tile.right - tile.left, kLine) | 1) * kLine;
    tile.plane_stride = (std::min(size[1] + 2 * steps, shape[1]) | 1) * tile.row_stride;
    Workspace queue((2 * steps - 1) * tile.plane_stride * sizeof(Real));
    kernel(&tile, stencil.centre, stencil.neighbour, in, out, queue.as<Real>());
  });
}

}  // namespace

StencilTiling stencil_tiling(const Shape& shape, Index steps, Index real_bytes, int skew) {
  if (steps < 0) throw InputError("a stencil cannot take {} steps", steps);
  if (skew < 0 || skew > kMostSkew) {
    throw InputError("the skew must be from 1 to {}, or 0 for the best, not {}", kMostSkew, skew);
  }
  StencilTiling best{1, shape, 1, 1};
  if (steps == 0 || std::ranges::min(shape) < 3) return best;
  double least = HUGE_VAL;
  const auto most = static_cast<int>(std::min<Index>(skew == 0 ? kMostSkew : skew, steps));
  for (int tried = skew == 0 ? 1 : most; tried <= most; ++tried) {
    for (Index across = 1; across == 1 || shape[0] / across >= 64; across += 1 + across / 4) {
      const StencilTiling tiling = tiling_for(shape, tried, across, real_bytes);
      if (const double cost = cost_of(tiling, steps, real_bytes); cost < least) {
        least = cost;
        best = tiling;
      }
    }
  }
  return best;
}

template <class Real>
void apply_stencil(const Stencil<Real>& stencil, Index steps, const Real* in, Real* out, int skew,
                   const KernelOptions& options, Real* spare) {
  const Shape& shape = stencil.shape;
  const Index count = shape[0] * shape[1] * shape[2];
  const StencilTiling tiling = stencil_tiling(shape, steps, sizeof(Real), skew);
  if (steps == 0 || std::ranges::min(shape) < 3) {
    return parallel_copy(std::as_bytes(std::span(in, count)), reinterpret_cast<std::byte*>(out));
  }
  Index trips = parts_of(steps, tiling.skew);
  Workspace own(trips > 1 && spare == nullptr ? count * sizeof(Real) : 0);
  if (spare == nullptr) spare = own.as<Real>();
  for (; trips > 0; --trips) {
    if (options.monitor != nullptr) options.monitor->check();
    const Index now = parts_of(steps, trips);
    Real* to = trips % 2 == 1 ? out : spare;
    run_trip(stencil, tiling.tile, now, in, to, options);
    in = to;
    steps -= now;
  }
}

template void apply_stencil(const Stencil<float>&, Index, const float*, float*, int,
                            const KernelOptions&, float*);
template void apply_stencil(const Stencil<double>&, Index, const double*, double*, int,
                            const KernelOptions&, double*);

}  // namespace voxphys
