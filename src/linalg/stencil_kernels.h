// Several time steps of the 7-point stencil in one trip through memory (Williams et al. 2006).
//
// A wave moves along z. Step t works one plane behind step t - 1, and writes plane z over plane
// z - 1 of the step before, which nothing needs any more and which it has just loaded:
//
//   queue    ... | 3: z-4 | 3: z-3 | 2: z-3 | 2: z-2 | 1: z-2 | 1: z-1 | 1: z |     step: plane
//
// Step 1 reads the input, and the last step writes the output. Each step but the last also covers a
// rim that its neighbours compute too, so tiles do not wait for each other.

constexpr bool kShiftsInRegisters = sizeof(Vector) == 64;
/// Rows that are updated together, and so share their loads.
constexpr int kStripRows = kShiftsInRegisters ? 4 : 2;

/// Rows of three planes, and where their update goes. All start at the tile's left edge.
struct Strip {
  const Real *below, *middle, *above;
  Index stride;
  Real* out;
  Index out_stride;
  /// Rows that will soon come from memory.
  const Real *soon_read, *soon_written;
};

struct Weights {
  Real centre, neighbour;
};

INLINE Vector weighted(Weights weights, Vector own, Vector along_x, Vector along_y,
                       Vector along_z) {
  return weights.centre * own + weights.neighbour * (along_x + along_y + along_z);
}

/// One register of each row, at an end of rows of `width` points. The two end points stay.
template <int kRows>
INLINE void update_end(const Strip& strip, Weights weights, Index x, Index width) {
  const Index count = width - x;
  Vector lanes;
  UNROLL for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane;
  const auto fixed = (lanes == static_cast<Real>(-x)) | (lanes == static_cast<Real>(count - 1));
  for (Index row = 0, i = x; row < kRows; ++row, i += strip.stride) {
    const auto at = [&](const Real* place) INLINE_LAMBDA { return load_part(place + i, count); };
    const Vector own = at(strip.middle);
    const Vector next = weighted(weights, own, at(strip.middle - 1) + at(strip.middle + 1),
                                 at(strip.middle - strip.stride) + at(strip.middle + strip.stride),
                                 at(strip.below) + at(strip.above));
    store_part(strip.out + row * strip.out_stride + x, count, fixed ? own : next);
  }
}

/// Updates the points from `x` to `end` of rows of `width`.
template <int kRows>
INLINE void update_rows(const Strip strip, Weights weights, Index x, Index end, Index width) {
  if (x == 0) {
    update_end<kRows>(strip, weights, 0, width);
    x = kWidth;
  }
  const Index inner_end = least(end, width - kWidth);
  if (x < inner_end) {
    Vector left[kRows];
    Vector own[kRows + 2];
    UNROLL for (int row = 0; row < kRows; ++row) {
      left[row] = load(strip.middle + row * strip.stride + x - kWidth);
      own[row + 1] = load(strip.middle + row * strip.stride + x);
    }
    for (; x < inner_end; x += kWidth) {
      __builtin_prefetch(strip.soon_read + x, 0, 2);
      __builtin_prefetch(strip.soon_written + x, 1, 2);
      const Real* middle = strip.middle + x;
      const Real* below = strip.below + x;
      const Real* above = strip.above + x;
      Real* out = strip.out + x;
      own[0] = load(middle - strip.stride);
      own[kRows + 1] = load(middle + kRows * strip.stride);
      Vector right[kRows];
      UNROLL for (int row = 0; row < kRows; ++row) {
        right[row] = load(middle + kWidth);
        const Vector along_x =
            kShiftsInRegisters
                ? permuted<kWidth>(left[row], own[row + 1], [](int i) { return i + kWidth - 1; }) +
                      permuted<kWidth>(own[row + 1], right[row], [](int i) { return i + 1; })
                : load(middle - 1) + load(middle + 1);
        store(out, weighted(weights, own[row + 1], along_x, own[row] + own[row + 2],
                            load(below) + load(above)));
        advance(middle, strip.stride);
        advance(below, strip.stride);
        advance(above, strip.stride);
        advance(out, strip.out_stride);
      }
      UNROLL for (int row = 0; row < kRows; ++row) {
        left[row] = own[row + 1];
        own[row + 1] = right[row];
      }
    }
  }
  if (x < end) update_end<kRows>(strip, weights, x, width);
}

/// One step's part of the wave: its planes at y = 0, and its rows.
struct Stage {
  Strip planes;
  Index first_row, end_row, first_x, end_x;
  bool on_face;
};

INLINE Stage stage_of(const StencilTile& tile, Index step, Index z, const Real* in, Real* out,
                      Real* queue) {
  const Index rim = tile.steps - step;
  const Index plane = tile.shape[0] * tile.shape[1];
  const Index places = 2 * tile.steps - 1;
  const auto queued = [&](Index of_step, Index at_z) {
    const uint place = static_cast<uint>(at_z - of_step + 2 * places) % static_cast<uint>(places);
    return queue + place * tile.plane_stride -
           most(tile.begin[1] - tile.steps, 0) * tile.row_stride;
  };
  const auto source = [&](Index at_z) {
    return step == 1 ? in + at_z * plane + tile.left : queued(step - 1, at_z);
  };
  Stage stage{{source(z - 1), source(z), source(z + 1), step == 1 ? tile.shape[0] : tile.row_stride,
               rim == 0 ? out + z * plane + tile.left : queued(step, z),
               rim == 0 ? tile.shape[0] : tile.row_stride},
              most(tile.begin[1] - rim, 0),
              least(tile.end[1] + rim, tile.shape[1]),
              rim == 0 ? tile.begin[0] - tile.left : 0,
              (rim == 0 ? tile.end[0] : tile.right) - tile.left,
              z == 0 || z == tile.shape[2] - 1};
  if (z < most(tile.begin[2] - rim, 0) || z >= least(tile.end[2] + rim, tile.shape[2])) {
    stage.end_row = 0;
  }
  return stage;
}

/// Updates the stage's rows among the kStripRows from `y`.
INLINE void run_strip(const StencilTile& tile, const Stage& stage, Weights weights, Index y,
                      const Real* soon_read, const Real* soon_written) {
  const Strip& planes = stage.planes;
  const Index end = least(y + kStripRows, stage.end_row);
  const Index width = tile.right - tile.left;
  for (y = most(y, stage.first_row); y < end; ++y) {
    const Index offset = y * planes.stride;
    const Strip strip{planes.below + offset,
                      planes.middle + offset,
                      planes.above + offset,
                      planes.stride,
                      planes.out + y * planes.out_stride,
                      planes.out_stride,
                      soon_read,
                      soon_written};
    if (stage.on_face || y == 0 || y == tile.shape[1] - 1) {
      __builtin_memcpy(strip.out + stage.first_x, strip.middle + stage.first_x,
                       (stage.end_x - stage.first_x) * sizeof(Real));
    } else if (y + kStripRows == end && end < tile.shape[1]) {
      return update_rows<kStripRows>(strip, weights, stage.first_x, stage.end_x, width);
    } else {
      update_rows<1>(strip, weights, stage.first_x, stage.end_x, width);
    }
  }
}

constexpr Index kMostSteps = 16;

/// The steps take turns strip by strip, so each finds the plane above it in the first-level cache,
/// and the traffic with memory is spread over all of them.
KERNEL(stencil_tile, const StencilTile* place, Real centre, Real neighbour, const Real* in,
       Real* out, Real* queue) {
  const StencilTile tile = *place;
  Stage stages[kMostSteps];
  for (Index wave = most(tile.begin[2] - tile.steps + 1, 0); wave < tile.end[2] + tile.steps - 1;
       ++wave) {
    for (Index i = 0; i < tile.steps; ++i)
      stages[i] = stage_of(tile, i + 1, wave - i, in, out, queue);
    const Index first = most(tile.begin[1] - tile.steps + 1, 0);
    const Index end = least(tile.end[1] + tile.steps - 1, tile.shape[1]);
    for (Index y = first; y < end; y += kStripRows) {
      for (Index i = 0; i < tile.steps; ++i) {
        const Index soon = (y + kStripRows + i * kStripRows / tile.steps) * tile.shape[0];
        run_strip(tile, stages[i], {centre, neighbour}, y, stages[0].planes.above + soon,
                  stages[tile.steps - 1].planes.out + soon);
      }
    }
  }
}
