// The rest of the format's arithmetic: sums of planes, means, motion, and samples in and out.
#pragma once

#include "codec/integers.h"

/// out = a + sign * b, kept between low and high.
KERNEL(combine, Rows a, int sign, Rows b, int low, int high, Rows out, int begin, int end) {
  EACH_ROW(y) {
    EACH_REGISTER(x, out.width) {
      store(row(out, y) + x, within(load(row(a, y) + x) + sign * load(row(b, y) + x), low, high));
    }
    extend(row(out, y), out.width);
  }
}

/// The mean of each 2 x 2 pixels.
KERNEL(halve, Rows fine, Rows coarse, int begin, int end) {
  EACH_ROW(y) {
    const int* const upper = row(fine, 2 * y);
    const int* const lower = nearest_row(fine, 2 * y + 1);
    EACH_REGISTER(x, coarse.width) {
      const Ints left = load(upper + 2L * x) + load(lower + 2L * x);
      const Ints right = load(upper + 2L * x + kLanes) + load(lower + 2L * x + kLanes);
      store(row(coarse, y) + x,
            rounded(picked<alternate_lane<0>>(left, right) + picked<alternate_lane<1>>(left, right),
                    2));
    }
    extend(row(coarse, y), coarse.width);
  }
}

/// Cubic weights in 1/64 for each eighth of a pixel.
constexpr int kMotionTaps[8][4] = {{0, 64, 0, 0},    {-4, 62, 7, -1},  {-6, 56, 16, -2},
                                   {-7, 48, 27, -4}, {-6, 38, 38, -6}, {-4, 27, 48, -7},
                                   {-2, 16, 56, -6}, {-1, 7, 62, -4}};

/// Calls `use(j, values)` for each of `rows` rows of a register's width, whose first pixel is
/// (x, y) of the plane, moved by (dx, dy) eighths of a pixel.
template <class Use>
INLINE void moved_rows(Rows plane, int x, int y, int dx, int dy, int rows, const Use& use) {
  // Beyond these columns a whole register reads the same repeated value.
  x = within(x + (dx >> 3), -kLanes - 2, plane.width + 1);
  y += dy >> 3;
  const int* const h = kMotionTaps[dx & 7];
  const int* const v = kMotionTaps[dy & 7];
  const Ints h0 = all(h[0]), h1 = all(h[1]), h2 = all(h[2]), h3 = all(h[3]);
  const Ints v0 = all(v[0]), v1 = all(v[1]), v2 = all(v[2]), v3 = all(v[3]);
  const auto along = [&](int j) __attribute__((always_inline)) {
    const int* const at = nearest_row(plane, y + j) + x;
    __builtin_prefetch(at + 48);  // Too many rows are read at once for the processor to follow
    return rounded(h0 * load(at - 1) + h1 * load(at) + h2 * load(at + 1) + h3 * load(at + 2), 6);
  };
  Ints first = along(-1), second = along(0), third = along(1);
  for (int j = 0; j < rows; ++j) {
    const Ints fourth = along(j + 2);
    use(j, rounded(v0 * first + v1 * second + v2 * third + v3 * fourth, 6));
    first = second;
    second = third;
    third = fourth;
  }
}

/// Overlapped motion compensation of rows [begin, end) of blocks. `vectors` stand at the blocks'
/// corners, `columns` to a row, and each pixel blends the four predictions bilinearly. The plane
/// has 2^shift_x times fewer columns than luma, and 2^shift_y times fewer rows.
KERNEL(compensate, Rows reference, const Motion* vectors, int columns, int shift_x, int shift_y,
       Rows out, int begin, int end) {
  const int width = kMotionBlock >> shift_x;
  const int height = kMotionBlock >> shift_y;
  EACH_ROW(block_y) {
    const int y = block_y * height;
    const int rows = within(out.height - y, 0, height);
    // Where a register is wider than a block, the next block overwrites the excess.
    for (int x = 0; x < out.width; x += width < kLanes ? width : kLanes) {
      const Motion* const at = vectors + long{block_y} * columns + x / width;
      const Motion corners[4] = {at[0], at[1], at[columns], at[columns + 1]};
      const Ints right = ((lane_numbers() + x) & (width - 1)) << shift_x;
      Ints sums[kMotionBlock];
      for (int corner = 0, done = 0; done != 15; ++corner) {
        if ((done >> corner & 1) != 0) continue;
        const Motion vector = corners[corner];
        Ints shares[2] = {};  // The weights of the upper and lower corners with this vector
        for (int other = corner; other < 4; ++other) {
          if (corners[other].x != vector.x || corners[other].y != vector.y) continue;
          done |= 1 << other;
          shares[other / 2] += other % 2 == 0 ? kMotionBlock - right : right;
        }
        Ints weight = shares[0] * kMotionBlock;
        const Ints slope = (shares[1] - shares[0]) * (1 << shift_y);
        moved_rows(reference, x, y, vector.x * 2 >> shift_x, vector.y * 2 >> shift_y, rows,
                   [&](int j, Ints values) {
                     sums[j] = (corner == 0 ? Ints{} : sums[j]) + weight * values;
                     weight += slope;
                   });
      }
      for (int j = 0; j < rows; ++j) {
        __builtin_prefetch(row(out, y + j) + x + 32, 1);
        store(row(out, y + j) + x, rounded(sums[j], 8));
      }
    }
    for (int j = 0; j < rows; ++j) extend(row(out, y + j), out.width);
  }
}

template <class Sample>
INLINE void pack_row(const int* values, int width, int depth, Sample* to) {
  using Samples [[gnu::vector_size(sizeof(Sample) * kLanes)]] = Sample;
  EACH_REGISTER(x, width) {
    const Ints value = rounded(load(values + x), kRangeBits - depth) + (1 << depth >> 1);
    const auto samples = __builtin_convertvector(within(value, 0, (1 << depth) - 1), Samples);
    if (x + kLanes <= width) {
      __builtin_memcpy(to + x, &samples, sizeof(samples));
    } else {
      __builtin_memcpy(to + x, &samples, (width - x) * sizeof(Sample));
    }
  }
}

/// To samples of `depth` bits, in one or two bytes each, with no gap between rows.
KERNEL(pack, Rows plane, int depth, void* samples, int begin, int end) {
  EACH_ROW(y) {
    const long first = long{y} * plane.width;
    if (depth > 8) {
      pack_row(row(plane, y), plane.width, depth, static_cast<ushort*>(samples) + first);
    } else {
      pack_row(row(plane, y), plane.width, depth, static_cast<unsigned char*>(samples) + first);
    }
  }
}
