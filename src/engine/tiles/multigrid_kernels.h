// All kernels that Multigrid launches. Those that work on whole vectors stand in this file.
// A program chooses its element first, as tile_access.h describes.
#pragma once

#include "engine/krylov/cg_kernels.h"
#include "engine/tiles/tile_kernels.h"
#include "engine/tiles/transfer_kernels.h"

KERNEL(pick, uint count, GLOBAL const uint* indices, uint first, GLOBAL const Real* x,
       GLOBAL Real* y) {
  EACH_ITEM(i, count) store_value(y, i, load_value(x, indices[first + i]));
}

/// x = matrix b, with a group for each node. The matrix has a row for each of their values.
KERNEL(multiply_dense, uint nodes, GLOBAL const Real* matrix, GLOBAL const Real* b,
       GLOBAL Real* x) {
  for (uint row = VALUE_WIDTH * GROUP; row < VALUE_WIDTH * (GROUP + 1); ++row) {
    Value sums = zero_value();
    EACH(i, 0, nodes) sums = sums + load_value(matrix, row * nodes + i) * load_value(b, i);
    const Real sum = group_sum(SHARED, dot_values(sums, value_of(1, 1, 1)));
    if (LEADER) x[row] = sum;
  }
}
