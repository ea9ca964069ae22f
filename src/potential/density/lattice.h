// The records that the multigrid's host code and its kernels both read.
#pragma once

/// The points of one level, its boundary included. x runs fastest, in rows of `row` Reals.
typedef struct {
  unsigned int points[3];
  unsigned int row;
} Lattice;

/// How a level lies in the next coarser one: along each axis, its point i is at the coarse index
/// offset + i / 2^shift. The shift is 1, or 0 for an axis that is not coarsened.
typedef struct {
  unsigned int offset[3];
  unsigned int shift[3];
} Nesting;
