// The record that the stencil's planner and its kernel both read.
#pragma once

/// A multiple of the rows that any instruction set updates together.
constexpr int kBandUnit = 6;
constexpr int kMaxStencilSteps = 16;

/// One tile's trip through memory. Triples are x, y, z.
struct StencilTile {
  std::int64_t shape[3];
  /// The points that it writes. begin[0] is a multiple of a cache line's points.
  std::int64_t begin[3], end[3];
  std::int64_t steps;
  /// The rows of one wave, a multiple of kBandUnit.
  std::int64_t band;
  /// The points along x that it reads, from a multiple of a cache line's points.
  std::int64_t left, right;
  /// In Reals, within the queue of 2 steps + 2 planes, each of band + 2 steps + 2 rows.
  std::int64_t row_stride, plane_stride;
  /// Whether the output is too large to stay in any cache.
  bool streams;
};
