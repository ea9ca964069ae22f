// What the codec's kernels and their callers share. docs/codec-format.md defines the arithmetic.
#pragma once

/// A sample's whole range is 2^kRangeBits, whatever its depth in the file.
constexpr int kRangeBits = 19;
constexpr int kHalfRange = 1 << (kRangeBits - 1);
/// Every stored value lies within this of zero, so that no sum of products passes 31 bits.
constexpr int kLimit = (1 << 20) - 1;
constexpr int kLongestSide = 16384;
/// Values that can be read before and after each row, and rows above and below the picture.
constexpr int kMargin = 32;
constexpr int kSpareRows = 4;
/// The distance between motion vectors, in luma pixels.
constexpr int kMotionBlock = 16;

/// A view of a plane. Each row starts on a cache line.
struct Rows {
  int* data;
  long stride;
  int width;
  int height;
  /// The row at `data`, where only a band is held.
  int top = 0;
};

/// Conductances in 1/256 from each pixel to four of its neighbours, and 0 where the link would
/// leave the picture. The link from (x + 1, y) to (x, y + 1) stands at (x, y) of `rising`.
struct Links {
  Rows east;
  Rows south;
  Rows falling;
  Rows rising;
};

struct Landmark {
  int x;
  int value;
};

/// The right-hand side of a sweep: `step` times each landmark's value, and `dense` if it has data.
struct Sources {
  const Landmark* landmarks;
  /// The first landmark of each row, and then their count. Null if there are none.
  const int* row_starts;
  int step;
  Rows dense;
};

/// A motion vector, in quarters of a luma pixel.
struct Motion {
  int x;
  int y;
};

/// What one unit at a landmark does to the pixels around it, which lies at [3][3].
struct Response {
  float shape[7][8];
  /// The shape, blurred as the finer levels will blur it.
  float seen[7][8];
  /// The sum of shape times seen.
  float energy;
};
