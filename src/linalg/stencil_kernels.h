// Several time steps of the 7-point stencil in one trip through memory (Williams et al. 2006).
//
// A wave moves along z. Step t works one plane behind step t - 1, and writes plane z over plane
// z - 1 of the step before, which nothing needs any more and which it has just loaded:
//
//   queue    ... | 2: z-3 | 2: z-2 | 1: z-2 | 1: z-1 | 0: z-1 | 0: z |     step: plane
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

constexpr bool kShiftsInRegisters = sizeof(Vector) == 64;
/// Rows that are updated together, and so share their loads.
constexpr int kStripRows = kShiftsInRegisters ? kStencilStrip : 2;

/// What all rows of a tile share.
struct RowWork {
  /// The lanes that stay in a row's first and last register.
  decltype(Vector{} < Vector{}) first_fixed, last_fixed;
  Real centre, neighbour;
  Index stride, last_x;
};

/// One step's part of a wave. The planes are given by their row 0, and the update replaces `below`.
struct Stage {
  Real* below;
  const Real *middle, *above;
  Index first_row, end_row;
  bool on_face;
};

/// The neighbours along x of `own`, which lies at `place`, added.
INLINE Vector sum_along_x(Vector left, Vector own, Vector right, const Real* place) {
#ifdef __AVX512F__
  constexpr int kWords = sizeof(Real) / 4;
  return (Vector)_mm512_maskz_alignr_epi32(0xFFFF, (__m512i)own, (__m512i)left, 16 - kWords) +
         (Vector)_mm512_maskz_alignr_epi32(0xFFFF, (__m512i)right, (__m512i)own, kWords);
#else
  return load(place - 1) + load(place + 1);
#endif
}

template <int kRows>
[[gnu::noinline]] void update_rows(const Stage& stage, Index y, const RowWork& work) {
  const Index stride = work.stride;
  Real* below = stage.below + y * stride;
  const Real* middle = stage.middle + y * stride;
  const Real* above = stage.above + y * stride;
  const Real* last_middle = middle + work.last_x;
  const Real centre = work.centre;
  const Real neighbour = work.neighbour;
  Vector left[kRows];
  Vector own[kRows + 2];
  UNROLL for (int row = 0; row < kRows; ++row) left[row] = own[row + 1] =
      load(middle + row * stride);
  const auto update = [&](const auto* fixed) INLINE_LAMBDA {
    own[0] = load(middle - stride);
    own[kRows + 1] = load(middle + kRows * stride);
    Vector right[kRows];
    Vector next[kRows];
    UNROLL for (int row = 0; row < kRows; ++row) {
      const Index i = row * stride;
      const Vector mine = own[row + 1];
      right[row] = load(middle + i + kWidth);
      next[row] = centre * mine +
                  neighbour * (sum_along_x(left[row], mine, right[row], middle + i) +
                               (own[row] + own[row + 2]) + (load(below + i) + load(above + i)));
      if (fixed != nullptr) next[row] = *fixed ? mine : next[row];
    }
    UNROLL for (int row = 0; row < kRows; ++row) {
      store(below + row * stride, next[row]);
      left[row] = own[row + 1];
      own[row + 1] = right[row];
    }
    advance(middle, kWidth);
    advance(below, kWidth);
    advance(above, kWidth);
  };
  update(&work.first_fixed);
  while (middle < last_middle) update(decltype(&work.first_fixed){});
  if (middle == last_middle) update(&work.last_fixed);
}

INLINE void copy_registers(const Real* from, Index count, Real* to) {
  for (const Real* end = from + count; from < end; advance(from, kWidth), to += kWidth) {
    store(to, load(from));
  }
}

/// Updates the stage's rows from `y` to `end`.
INLINE void run_strip(const StencilTile& tile, const Stage& stage, const RowWork& work, Index y,
                      Index end) {
  for (; y < end; ++y) {
    if (stage.on_face || y == 0 || y == tile.shape[1] - 1) {
      copy_registers(stage.middle + y * work.stride, work.stride, stage.below + y * work.stride);
    } else if (y + kStripRows == end && end < tile.shape[1]) {
      return update_rows<kStripRows>(stage, y, work);
    } else {
      update_rows<1>(stage, y, work);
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
  const auto places = static_cast<uint>(2 * tile.steps + 1);
  const auto plane = [&](Index at_z) {
    return queue + static_cast<uint>(at_z - step + 2 * places) % places * tile.plane_stride +
           (tile.steps - band) * tile.row_stride;
  };
  const bool works =
      z >= most(tile.begin[2] - rim, 0) && z < least(tile.end[2] + rim, tile.shape[2]);
  return {plane(z),
          plane(z + 1),
          plane(z + 2),
          most(tile.begin[1] - rim, 0),
          works ? least(tile.end[1] + rim, tile.shape[1]) : 0,
          z == 0 || z == tile.shape[2] - 1};
}

/// The steps take turns strip by strip, so each finds the plane above it in the first-level cache.
/// `in` and `out` are the planes of the first and the last stage.
INLINE void run_wave(const StencilTile& tile, const Stage* stages, const RowWork& work, Index band,
                     const Real* in, Real* out) {
  const Index nx = tile.shape[0];
  const Index count = tile.end[0] - tile.begin[0];
  const Index first = most(band - 1, 0);
  read_rows(in + first * nx + tile.left, nx, least(band + tile.band + 1, stages[0].end_row) - first,
            tile.right - tile.left, stages[0].below + first * work.stride, work.stride);
  for (Index strip = band; strip < band + tile.band; strip += kStripRows) {
    for (Index step = 1; step <= tile.steps; ++step) {
      const Stage& stage = stages[step];
      const Index y = most(strip + 1 - step, stage.first_row);
      const Index end = least(strip + 1 - step + kStripRows, stage.end_row);
      run_strip(tile, stage, work, y, end);
      for (Index row = y; step == tile.steps && row < end; ++row) {
        Real* to = out + row * nx + tile.begin[0];
        write_row(stage.below + row * work.stride + tile.begin[0] - tile.left, count, tile.streams,
                  to);
        // The lines at the ends of this row of the next plane, where they are only partly its own.
        for (int side = 0; side < 2; ++side) {
          const Real* edge = to + nx * tile.shape[1] + side * count;
          if (reinterpret_cast<std::uintptr_t>(edge) % 64 != 0) __builtin_prefetch(edge, 1);
        }
      }
    }
  }
}

/// `carried` has two rows for each step but the last, for each wave of a band.
KERNEL(stencil_tile, const StencilTile* place, Real centre, Real neighbour, const Real* in,
       Real* out, Real* queue, Real* carried) {
  const StencilTile tile = *place;
  const RowWork work = row_work(tile, centre, neighbour);
  const Index first = most(tile.begin[1] - tile.steps + 1, 0);
  const Index end = tile.end[1] + tile.steps - 1;
  const Index plane = tile.shape[0] * tile.shape[1];
  const Index pair = 2 * work.stride;
  Stage stages[kMostStencilSteps + 1];
  for (Index band = first; band < end; band += tile.band) {
    Real* carry = carried;
    const auto each_carry = [&](Index row, const auto& move) INLINE_LAMBDA {
      for (Index step = 1; step < tile.steps; ++step) {
        if (stages[step].end_row == 0) continue;
        move(stages[step].below + (row - step - 1) * work.stride, carry + (step - 1) * pair);
      }
    };
    for (Index z = most(tile.begin[2] - tile.steps, 0); z < tile.end[2] + tile.steps; ++z) {
      for (Index step = 0; step <= tile.steps; ++step) {
        stages[step] = stage_of(tile, band, step, z - step, queue);
      }
      if (band > first) {
        each_carry(band, [&](Real* rows, Real* kept) { copy_registers(kept, pair, rows); });
      }
      run_wave(tile, stages, work, band, in + z * plane, out + (z - tile.steps) * plane);
      if (const Index next = band + tile.band; next < end) {
        each_carry(next, [&](Real* rows, Real* kept) { copy_registers(rows, pair, kept); });
      }
      carry += (tile.steps - 1) * pair;
    }
  }
  finish_stores_past_cache();
}
