// How kernels walk the matrix of slice.h. A `Number` holds a value for each row of a slice on the
// CPU, and for one row on a GPU, where a warp takes the slice.
#pragma once

#include "device/simd/lanes.h"
#include "engine/sparse/slice.h"

/// What SlicedMatrix::run() puts first. Lane i of all slices together has row `lane_rows[i]`, or
/// row i if that is null. On the CPU, group g takes the slices from `group_slices[g]`.
#define SLICED_PARAMETERS                                                       \
  uint lane_count, GLOBAL const uint *group_slices, GLOBAL const Slice *slices, \
      GLOBAL const uint *lane_rows, GLOBAL const uint *columns

#ifdef VOXPHYS_CPU

#define SLICE_HEIGHT ((uint)kLanes)
// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared here
/// The first lane of each Number that this group takes.
#define EACH_NUMBER(lane)                                                                 \
  for (uint lane = group_slices[GROUP] * kLanes; lane < group_slices[GROUP + 1] * kLanes; \
       lane += kLanes)
// NOLINTEND(bugprone-macro-parentheses)
/// Each lane of this group, singly.
#define EACH_LANE(lane) \
  EACH(lane, group_slices[GROUP] * kLanes, lesser(group_slices[GROUP + 1] * kLanes, lane_count))

/// One stream is too few for the processor's own prefetch to fill the memory's bandwidth.
#define FETCH_AHEAD(address, count) __builtin_prefetch((address) + (count))

INLINE uint lesser(uint a, uint b) {
  return a < b ? a : b;
}

INLINE Number load_rows(const Real* x, const uint* lane_rows, uint lane, uint lane_count) {
  if (lane + kLanes <= lane_count) {
    FETCH_AHEAD(x + lane, 128);
    return lane_rows ? gather_number(x, lane_rows + lane) : load_number(x + lane);
  }
  Real part[kLanes] = {};
  for (uint i = lane; i < lane_count; ++i) part[i - lane] = x[lane_rows ? lane_rows[i] : i];
  return load_number(part);
}

INLINE void store_rows(Real* x, const uint* lane_rows, uint lane, uint lane_count, Number number) {
  FETCH_AHEAD(x + lane, 128);
  if (!lane_rows && lane + kLanes <= lane_count) return store_number(x + lane, number);
  Real part[kLanes];
  store_number(part, number);
  EACH(i, lane, lesser(lane + kLanes, lane_count)) x[lane_rows ? lane_rows[i] : i] = part[i - lane];
}

#else

#define SLICE_HEIGHT 32U
#define FETCH_AHEAD(address, count) (void)0
#define EACH_NUMBER(lane) EACH_ITEM(lane, lane_count)
#define EACH_LANE(lane) EACH_ITEM(lane, lane_count)

INLINE Number load_rows(GLOBAL const Real* x, GLOBAL const uint* lane_rows, uint lane,
                        uint lane_count) {
  return x[lane_rows ? lane_rows[lane] : lane];
}

INLINE void store_rows(GLOBAL Real* x, GLOBAL const uint* lane_rows, uint lane, uint lane_count,
                       Number number) {
  x[lane_rows ? lane_rows[lane] : lane] = number;
}

#endif

/// One lane's way through its slice. Entry k has the value `values[first + k * SLICE_HEIGHT]`.
typedef struct {
  size_t first;
  uint steps;
  bool banded;
  /// Entry k has the column `columns[k] + shift` if banded, and else `columns[k * SLICE_HEIGHT]`.
  GLOBAL const uint* columns;
  uint shift;
} Walk;

INLINE Walk walk_lane(GLOBAL const Slice* slices, GLOBAL const uint* columns, uint lane) {
  const Slice begin = slices[lane / SLICE_HEIGHT];
  const Slice end = slices[lane / SLICE_HEIGHT + 1];
  Walk walk;
  walk.shift = lane % SLICE_HEIGHT;
  walk.first = (size_t)begin.step * SLICE_HEIGHT + walk.shift;
  walk.steps = end.step - begin.step;
  walk.banded = end.column - begin.column == walk.steps;
  walk.columns = columns + begin.column + (walk.banded ? 0 : walk.shift);
  return walk;
}

INLINE uint column_of(const Walk* walk, uint k) {
  return walk->banded ? walk->columns[k] + walk->shift : walk->columns[(size_t)k * SLICE_HEIGHT];
}

/// The rows' products with x.
INLINE Number multiply_rows(const Walk* walk, GLOBAL const Real* values, GLOBAL const Real* x) {
  const Number zero = all_lanes(0);
  Number sum = zero;
  values += walk->first;
  if (walk->banded) {
    if (walk->steps > 0) FETCH_AHEAD(x + walk->columns[walk->steps - 1], 128);
    for (uint k = 0; k < walk->steps; ++k, values += SLICE_HEIGHT) {
      FETCH_AHEAD(values, 1024);
      sum += load_number(values) * load_number(x + walk->columns[k] + walk->shift);
    }
    return sum;
  }
  GLOBAL const uint* columns = walk->columns;
  for (uint k = 0; k < walk->steps; ++k, values += SLICE_HEIGHT, columns += SLICE_HEIGHT) {
    FETCH_AHEAD(values, 1024);
    FETCH_AHEAD(columns, 1024);
    const Number value = load_number(values);
    // Padding must not turn an infinite x into a NaN.
    const Number term = sum + value * gather_number(x, columns);
    sum = value != zero ? term : sum;
  }
  return sum;
}
