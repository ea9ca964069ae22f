// Several time steps of the 7-point stencil in one trip through memory (Williams et al. 2006).
//
// A wave moves along z, two planes at a time. Step t works one plane behind step t - 1. It writes
// plane z over plane z - 1 of the step before, and one row lower, which is where it has just loaded
// values that nothing needs again:
//
//   queue    ... | 2: z-2 | 2: z-1 | 1: z-1 | 1: z | 0: z | 0: z+1 |     step: plane
//
// Step 0 copies the input, and the last step's rows are copied to the output. A wave covers one
// band of rows, in which each step starts one row earlier than the step before. Each carries its
// last two rows over to the next band, so that nothing is computed twice:
//
//   step 1    . . c c # # # # # #        y -->
//   step 2    . c c # # # # # # .        # computed, c carried
//   step 3    . . # # # # # # . .
//
// Around a tile, each step but the last also covers a rim that other tiles compute too, so tiles do
// not wait for each other.
#pragma once

#include "device/simd/vector_moves.h"
#include "engine/kernels/stencil_tile.h"

/// Rows that are updated together, and so share their loads.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kStripRows = 3;
#else
constexpr int kStripRows = 2;
#endif
static_assert(kBandUnit % kStripRows == 0);

/// What all rows of a tile share.
struct RowWork {
  /// The lanes that stay in a row's first and last register.
  Mask first_fixed, last_fixed;
  Real centre, neighbour;
  Index stride, last_x;
};

/// One step's work on one plane. The planes are given by their row 0, and the one below starts a
/// row after `out`.
struct Stage {
  Real *out, *middle, *above;
  Index first_row, end_row;
  bool on_face;
};

/// The register that starts `kBy` lanes into the pair.
template <int kBy>
INLINE Vector shifted(Vector low, Vector high) {
#if defined(__AVX512F__)
  return (Vector)_mm512_maskz_alignr_epi32(0xFFFF, (__m512i)high, (__m512i)low,
                                           kBy * sizeof(Real) / 4);
#elif defined(__AVX2__)
  const __m256i between = _mm256_permute2x128_si256((__m256i)low, (__m256i)high, 0x21);
  constexpr int kBytes = kBy * sizeof(Real);
  return (Vector)(kBytes < 16 ? _mm256_alignr_epi8(between, (__m256i)low, kBytes % 16)
                              : _mm256_alignr_epi8((__m256i)high, between, kBytes % 16));
#else
  return permuted<kWidth>(low, high, [](int lane) { return lane + kBy; });
#endif
}

/// Updates rows from `y` on, in the planes of one stage or two.
template <int kPlanes, int kRows>
[[gnu::noinline]] void update_rows(const Stage* stages, Index y, const RowWork& work) {
  const Index stride = work.stride;
  // Each from the row before the first.
  Real* planes[kPlanes + 2] = {stages[0].out + y * stride, stages[0].middle + (y - 1) * stride};
  UNROLL for (int p = 0; p < kPlanes; ++p) planes[p + 2] = stages[p].above + (y - 1) * stride;
  const Real* last = planes[0] + work.last_x;
  const Real centre = work.centre;
  const Real neighbour = work.neighbour;
  Vector left[kPlanes][kRows];
  Vector own[kPlanes][kRows];
  UNROLL for (int p = 0; p < kPlanes; ++p) {
    UNROLL for (int i = 0; i < kRows; ++i) left[p][i] = own[p][i] =
        load(planes[p + 1] + (i + 1) * stride);
  }
  const auto update = [&](const Mask* fixed) INLINE_LAMBDA {
    UNROLL for (int p = 0; p < kPlanes; ++p) {
      const Real* middle = planes[p + 1];
      Vector before = load(middle);
      UNROLL for (int i = 0; i < kRows; ++i) {
        const Index row = (i + 1) * stride;
        const Vector mine = own[p][i];
        const Vector right = load(middle + row + kWidth);
        const Vector along_x = shifted<kWidth - 1>(left[p][i], mine) + shifted<1>(mine, right);
        const Vector along_y =
            before + (i + 1 < kRows ? own[p][i + 1] : load(middle + row + stride));
        const Vector along_z = (p > 0 ? left[0][i] : load(planes[0] + row)) +
                               (p + 1 < kPlanes ? own[kPlanes - 1][i] : load(planes[p + 2] + row));
        const Vector next = centre * mine + neighbour * (along_x + along_y + along_z);
        store(planes[p] + i * stride, fixed == nullptr ? next : *fixed ? mine : next);
        before = left[p][i] = mine;
        own[p][i] = right;
      }
    }
    UNROLL for (Real*& plane : planes) advance(plane, kWidth);
  };
  update(&work.first_fixed);
  while (planes[0] < last) update(nullptr);
  if (planes[0] == last) update(&work.last_fixed);
}

INLINE void copy_registers(const Real* from, Index count, Real* to) {
  for (const Real* end = from + count; from < end; advance(from, kWidth), to += kWidth) {
    store(to, load(from));
  }
}

/// Updates the kStripRows from `strip` on, as far as the two stages have them.
INLINE void run_strip(const StencilTile& tile, const Stage* stages, const RowWork& work,
                      Index strip) {
  const Index last_row = tile.shape[1] - 1;
  const auto is_whole = [&](const Stage& stage) {
    return !stage.on_face && strip >= max_index(stage.first_row, 1) &&
           strip + kStripRows <= min_index(stage.end_row, last_row);
  };
  if (is_whole(stages[0]) && is_whole(stages[1]))
    return update_rows<2, kStripRows>(stages, strip, work);
  for (const Stage* stage = stages; stage < stages + 2; ++stage) {
    for (Index y = max_index(strip, stage->first_row);
         y < min_index(strip + kStripRows, stage->end_row); ++y) {
      if (stage->on_face || y == 0 || y == last_row) {
        copy_registers(stage->middle + y * work.stride, work.stride, stage->out + y * work.stride);
      } else {
        update_rows<1, 1>(stage, y, work);
      }
    }
  }
}

/// One burst is faster than prefetching between the updates, which need all of the first-level
/// cache's open requests.
INLINE void read_rows(const Real* from, Index from_stride, Index rows, Index width, Real* to,
                      Index to_stride) {
  for (Index y = 0; y < rows; ++y, from += from_stride, to += to_stride) {
    for (Index x = 0; x < width; x += kWidth) store(to + x, load_part(from + x, width - x));
  }
}

/// Whole cache lines go straight to memory if `streams`, which saves reading them first.
INLINE void write_row(const Real* from, Index count, bool streams, Real* to) {
  Index x = 0;
  if (streams && count >= 2 * kLine) {
    x = -reinterpret_cast<std::uintptr_t>(to) / sizeof(Real) % kLine;
    for (Index i = 0; i < x; i += kWidth) store_part(to + i, x - i, load(from + i));
    for (const Index end = count - (count - x) % kLine; x < end; x += kWidth) {
      store_past_cache(to + x, load(from + x));
    }
  }
  for (; x < count; x += kWidth) store_part(to + x, count - x, load(from + x));
}

INLINE RowWork row_work(const StencilTile& tile, Real centre, Real neighbour) {
  Vector lanes;
  UNROLL for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane;
  const Index last = tile.right - tile.left - 1;
  const Index last_x = last / kWidth * kWidth;
  const auto from_lane = [&](Index lane) { return lanes >= static_cast<Real>(lane); };
  return {(lanes == 0) | from_lane(last),
          from_lane(last - last_x),
          centre,
          neighbour,
          tile.row_stride,
          last_x};
}

/// `band` is the first row of step 1.
INLINE Stage stage_of(const StencilTile& tile, Index band, Index step, Index z, Real* queue) {
  const Index rim = tile.steps - step;
  const auto places = static_cast<uint>(2 * tile.steps + 2);
  const auto plane = [&](Index at_z) {
    return queue + static_cast<uint>(at_z - step + Index{2} * places) % places * tile.plane_stride +
           (2 * tile.steps + 2 - step - band) * tile.row_stride;
  };
  const bool works =
      z >= max_index(tile.begin[2] - rim, 0) && z < min_index(tile.end[2] + rim, tile.shape[2]);
  return {plane(z) - tile.row_stride,
          plane(z + 1),
          plane(z + 2),
          max_index(tile.begin[1] - rim, 0),
          works ? min_index(tile.end[1] + rim, tile.shape[1]) : 0,
          z == 0 || z == tile.shape[2] - 1};
}

/// `out` is the last stage's plane of the output.
INLINE void write_strip(const StencilTile& tile, const Stage& stage, Index strip, Real* out) {
  const Index count = tile.end[0] - tile.begin[0];
  for (Index y = max_index(strip, stage.first_row);
       y < min_index(strip + kStripRows, stage.end_row); ++y) {
    Real* to = out + y * tile.shape[0] + tile.begin[0];
    write_row(stage.out + y * tile.row_stride + tile.begin[0] - tile.left, count, tile.streams, to);
    // The lines at the ends of the next wave's row, where they are only partly its own.
    for (int side = 0; side < 2; ++side) {
      const Real* edge = to + 2 * tile.shape[0] * tile.shape[1] + side * count;
      if (reinterpret_cast<std::uintptr_t>(edge) % 64 != 0) __builtin_prefetch(edge, 1);
    }
  }
}

/// The steps take turns strip by strip, so each finds the planes above it in the first-level cache.
/// `z` is the first plane of step 0.
INLINE void run_wave(const StencilTile& tile, const Stage (*stages)[2], const RowWork& work,
                     Index band, Index z, const Real* in, Real* out) {
  const Index nx = tile.shape[0];
  const Index plane = nx * tile.shape[1];
  const Index first = max_index(band - 1, 0);
  for (int p = 0; p < 2; ++p) {
    const Stage& stage = stages[0][p];
    read_rows(in + (z + p) * plane + first * nx + tile.left, nx,
              min_index(band + tile.band + 1, stage.end_row) - first, tile.right - tile.left,
              stage.out + first * work.stride, work.stride);
  }
  for (Index strip = band; strip < band + tile.band; strip += kStripRows) {
    for (Index step = 1; step <= tile.steps; ++step)
      run_strip(tile, stages[step], work, strip + 1 - step);
    for (int p = 0; p < 2; ++p) {
      write_strip(tile, stages[tile.steps][p], strip + 1 - tile.steps,
                  out + (z + p - tile.steps) * plane);
    }
  }
}

/// Takes the rows that the band before left for this wave, and leaves the last wave's rows in their
/// place while it is in the cache. The next band therefore looks one place further.
INLINE void exchange_rows(const StencilTile& tile, const Stage (*stages)[2], Index band, bool takes,
                          bool leaves, Real* kept) {
  const Index stride = tile.row_stride;
  for (Index step = 1; step < tile.steps; ++step) {
    for (int p = 0; p < 2; ++p, kept += 2 * stride) {
      const Index row = band - step - 1;
      if (takes && stages[step][p].end_row > 0) {
        copy_registers(kept, 2 * stride, stages[step][p].out + row * stride);
      }
      if (leaves) {
        copy_registers(stages[step + 1][p].out + (row + 1 + tile.band) * stride, 2 * stride, kept);
      }
    }
  }
}

/// `carried` has 4 (steps - 1) rows for each wave of a band, and as many again for each band.
KERNEL(stencil_tile, const StencilTile* place, Real centre, Real neighbour, const Real* in,
       Real* out, Real* queue, Real* carried) {
  const StencilTile tile = *place;
  const RowWork work = row_work(tile, centre, neighbour);
  const Index first = max_index(tile.begin[1] - tile.steps + 1, 0);
  const Index end = tile.end[1] + tile.steps - 1;
  const Index wave_size = 4 * (tile.steps - 1) * work.stride;
  Stage stages[kMaxStencilSteps + 1][2];
  for (Index band = first; band < end; band += tile.band, carried += wave_size) {
    Real* kept = carried;
    // The last wave only leaves its rows.
    for (Index z = max_index(tile.begin[2] - tile.steps, 0); z < tile.end[2] + tile.steps + 2;
         z += 2, kept += wave_size) {
      for (Index i = 0; i < 2 * (tile.steps + 1); ++i) {
        stages[i / 2][i % 2] = stage_of(tile, band, i / 2, z + i % 2 - i / 2, queue);
      }
      exchange_rows(tile, stages, band, band > first, band + tile.band < end, kept);
      run_wave(tile, stages, work, band, z, in, out);
    }
  }
  finish_stores_past_cache();
}
