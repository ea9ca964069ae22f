// The encoder's own kernels. They are no part of the format.
#pragma once

#include "codec/diffusion_kernels.h"
#include "codec/picture_kernels.h"

/// A quarter of the transpose of `interpolate`.
KERNEL(restrict_to, Rows fine, Rows coarse, const int* taps, int begin, int end) {
  alignas(64) int scratch[kLongestSide + 4 * kMargin];
  int* const line = scratch + kMargin;
  // The weight of fine pixel 2 x - 5 + i.
  int weights[12];
  UNROLL for (int i = 0; i < 6; ++i) weights[2 * i + 1] = weights[10 - 2 * i] = taps[5 - i];
  EACH_ROW(y) {
    const int* from[12];
    UNROLL for (int i = 0; i < 12; ++i) from[i] = nearest_row(fine, 2 * y - 5 + i);
    EACH_REGISTER(x, fine.width) {
      Ints sum{};
      UNROLL for (int i = 0; i < 12; ++i) sum += weights[i] * load(from[i] + x);
      store(line + x, rounded(sum, 7));
    }
    extend(line, fine.width);
    extend(line, fine.width + kMargin);
    EACH_REGISTER(x, coarse.width) {
      Ints sum{};
      UNROLL for (int i = 0; i < 12; ++i) sum += weights[i] * load_alternate(line + 2L * x - 5 + i);
      store(row(coarse, y) + x, limited(rounded(sum, 7)));
    }
    extend(row(coarse, y), coarse.width);
  }
}

/// out = error + blurred(before - after), with the weights side, 64 - 2 side, side on each axis.
KERNEL(update_error, Rows error, Rows before, Rows after, int side, Rows out, int begin, int end) {
  EACH_ROW(y) {
    EACH_REGISTER(x, out.width) {
      const auto along = [&](int dy) {
        const int* const a = nearest_row(before, y + dy) + x;
        const int* const b = nearest_row(after, y + dy) + x;
        return rounded(side * (load(a - 1) - load(b - 1) + load(a + 1) - load(b + 1)) +
                           (64 - 2 * side) * (load(a) - load(b)),
                       6);
      };
      const Ints change = rounded(side * (along(-1) + along(1)) + (64 - 2 * side) * along(0), 6);
      store(row(out, y) + x, limited(load(row(error, y) + x) + change));
    }
    extend(row(out, y), out.width);
  }
}

/// Lists the x of row y where `values` is not 0 or `strength` passes the threshold.
KERNEL(list_candidates, Rows strength, Rows values, int y, int threshold, int* list, int* count) {
  int found = 0;
  EACH_REGISTER(x, values.width) {
    const Ints wanted =
        (magnitude(load(row(strength, y) + x)) > threshold) | (load(row(values, y) + x) != 0);
    using Bytes [[gnu::vector_size(kLanes)]] = signed char;
    const auto flags = __builtin_convertvector(wanted, Bytes);
    unsigned long any[2] = {};
    __builtin_memcpy(any, &flags, sizeof(flags));
    if ((any[0] | any[1]) == 0) continue;
    for (int lane = 0; lane < kLanes && x + lane < values.width; ++lane) {
      list[found] = x + lane;
      found -= flags[lane];
    }
  }
  *count = found;
}

/// One row of a Response.
using Line [[gnu::vector_size(32)]] = float;
using IntLine [[gnu::vector_size(32)]] = int;

INLINE Line load_line(const int* from) {
  IntLine values;
  __builtin_memcpy(&values, from, sizeof(values));
  return __builtin_convertvector(values, Line);
}

INLINE Line load_line(const float* from) {
  Line values;
  __builtin_memcpy(&values, from, sizeof(values));
  return values;
}

// The eighth lane stands for the columns on both sides of the window.
INLINE Line from_right(Line v) {
  return __builtin_shufflevector(v, v, 1, 2, 3, 4, 5, 6, 7, 0);
}

INLINE Line from_left(Line v) {
  return __builtin_shufflevector(v, v, 7, 0, 1, 2, 3, 4, 5, 6);
}

INLINE float sum_of(Line v) {
  v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1, 2, 3, 0, 1);
  return v[0] + v[1];
}

/// `sweep` in floating point, on the window whose first pixel lies at `place` of the links.
template <bool kDiagonals>
INLINE void window_inflow(const Line* u, const Links& links, long place, Line* inflow) {
  const Line scale = Line{1, 1, 1, 1, 1, 1, 1, 0} / 256;
  Line carried{};
  UNROLL for (int j = 0; j < 7; ++j) {
    const long at = place + j * links.east.stride;
    const Line below = j < 6 ? u[j + 1] : Line{};
    const Line east = load_line(links.east.data + at) * (from_right(u[j]) - u[j]);
    const Line south = load_line(links.south.data + at) * (below - u[j]);
    if constexpr (kDiagonals) {
      const Line falling = load_line(links.falling.data + at) * (from_right(below) - u[j]);
      const Line rising = load_line(links.rising.data + at) * (below - from_right(u[j]));
      inflow[j] = (east + south + falling + from_left(rising - east) - carried) * scale;
      carried = south + rising + from_left(falling);
    } else {
      inflow[j] = (east + south - from_left(east) - carried) * scale;
      carried = south;
    }
  }
}

/// The response to a landmark at (x, y). `side` is that of update_error.
KERNEL(respond, const Links* links, bool jacobi, int sweeps, int side, int x, int y,
       Response* response) {
  const long place = (y - 3) * links->east.stride + x - 3;
  const Line unit{0, 0, 0, 1, 0, 0, 0, 0};
  Line u[7] = {};
  Line inflow[7];
  u[3] = unit;
  for (int i = 1; jacobi && i < sweeps; ++i) {
    window_inflow<true>(u, *links, place, inflow);
    UNROLL for (int j = 0; j < 7; ++j) u[j] += inflow[j];
    u[3] += unit;
  }
  for (int i = 1; !jacobi && i < 2 * sweeps - ((x + y) & 1); ++i) {
    window_inflow<false>(u, *links, place, inflow);
    const Line colours[2] = {{1, 0, 1, 0, 1, 0, 1, 0}, {0, 1, 0, 1, 0, 1, 0, 1}};
    UNROLL for (int j = 0; j < 7; ++j) u[j] += inflow[j] * colours[(i + j) & 1];
    if (i % 2 == 0) u[3] += unit;
  }
  const float outer = static_cast<float>(side) / 64;
  const float inner = 1 - 2 * outer;
  Line energy{};
  UNROLL for (int j = 0; j < 7; ++j) {
    Line seen = inner * u[j] + outer * ((j > 0 ? u[j - 1] : Line{}) + (j < 6 ? u[j + 1] : Line{}));
    seen = inner * seen + outer * (from_left(seen) + from_right(seen));
    seen[7] = 0;
    energy += seen * u[j];
    __builtin_memcpy(response->shape[j], &u[j], sizeof(Line));
    __builtin_memcpy(response->seen[j], &seen, sizeof(Line));
  }
  response->energy = sum_of(energy);
}

/// The sum of the response's shape times the error under it. `error` points to the landmark.
KERNEL(correlate, const Response* response, const int* error, long stride, float* sum) {
  Line total{};
  UNROLL for (int j = 0; j < 7; ++j) {
    total += load_line(response->shape[j]) * load_line(error + (j - 3) * stride - 3);
  }
  *sum = sum_of(total);
}

/// Takes `amount` of the response from the error.
KERNEL(subtract, const Response* response, float amount, int* error, long stride) {
  UNROLL for (int j = 0; j < 7; ++j) {
    int* const at = error + (j - 3) * stride - 3;
    const Line left = load_line(at) - amount * load_line(response->seen[j]);
    const Line half = left < 0 ? Line{} - 0.5F : Line{} + 0.5F;
    const IntLine values = __builtin_convertvector(left + half, IntLine);
    __builtin_memcpy(at, &values, sizeof(values));
  }
}

/// How badly a vector at the corner (x, y) predicts the 32 x 32 pixels that it touches: the sum of
/// absolute differences, weighted by its share in each.
KERNEL(mismatch, Rows wanted, Rows reference, int x, int y, Motion vector, float* sum) {
  const int top = within(y - kMotionBlock + 4, 0, wanted.height);
  const int rows = within(y + kMotionBlock - 3, 0, wanted.height) - top;
  Number total{};
  for (int left = x - kMotionBlock; left < x + kMotionBlock; left += kLanes) {
    if (left < 0 || left >= wanted.width) continue;
    const Ints columns = lane_numbers() + left;
    const Ints share = (kMotionBlock - magnitude(columns - x)) & (columns < wanted.width);
    Ints column{};
    moved_rows(reference, left, top, 2 * vector.x, 2 * vector.y, rows, [&](int j, Ints values) {
      const int distance = top + j > y ? top + j - y : y - top - j;
      column += (kMotionBlock - distance) * magnitude(values - load(row(wanted, top + j) + left));
    });
    total += __builtin_convertvector(column, Number) * __builtin_convertvector(share, Number);
  }
  *sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) *sum += total[lane] / (kMotionBlock * kMotionBlock);
}
