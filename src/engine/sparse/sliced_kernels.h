// Products with a matrix in sliced ELLPACK, and what conjugate gradients do around them.
#pragma once

#include "engine/krylov/one_value.h"

// These build on the choice above.
#include "engine/krylov/cg_kernels.h"
#include "engine/sparse/slice_access.h"

KERNEL(slice_height, GLOBAL uint* height) {
  if (LEADER) *height = SLICE_HEIGHT;
}

/// y = base + weights (b + factor A x). A null `base` or `b` is zero, and null `weights` are one.
KERNEL(sliced_update, SLICED_PARAMETERS, GLOBAL const Real* values, Real factor,
       GLOBAL const Real* x, GLOBAL const Real* b, GLOBAL const Real* weights,
       GLOBAL const Real* base, GLOBAL Real* y) {
  EACH_NUMBER(lane) {
    const Walk walk = walk_lane(slices, columns, lane);
    Number sum = factor * multiply_rows(&walk, values, x);
    if (b) sum += load_rows(b, lane_rows, lane, lane_count);
    if (weights) sum *= load_rows(weights, lane_rows, lane, lane_count);
    if (base) sum += load_rows(base, lane_rows, lane, lane_count);
    store_rows(y, lane_rows, lane, lane_count, sum);
  }
}

/// Completes sliced_update for the rows that were cut into pieces.
KERNEL(add_pieces, uint count, GLOBAL const uint* rows, GLOBAL const uint* starts,
       GLOBAL const Real* pieces, Real factor, GLOBAL const Real* weights, GLOBAL Real* y) {
  EACH_ITEM(i, count) {
    Sum sum = 0;
    for (uint k = starts[i]; k < starts[i + 1]; ++k) sum += pieces[k];
    y[rows[i]] += (weights ? weights[rows[i]] : 1) * factor * (Real)sum;
  }
}

/// y = factor mask over the sum of each row's magnitudes. A null `mask` is one.
KERNEL(inverse_row_norms, SLICED_PARAMETERS, GLOBAL const Real* values, Real factor,
       GLOBAL const Real* mask, GLOBAL Real* y) {
  EACH_NUMBER(lane) {
    const Walk walk = walk_lane(slices, columns, lane);
    Number sum = all_lanes(0);
    for (size_t k = 0; k < walk.steps; ++k) {
      const Number value = load_number(values + walk.first + k * SLICE_HEIGHT);
      sum += value < all_lanes(0) ? -value : value;
    }
    sum = factor / sum;
    if (mask) sum *= load_rows(mask, lane_rows, lane, lane_count);
    store_rows(y, lane_rows, lane, lane_count, sum);
  }
}

/// y = weights x
KERNEL(weigh, uint count, GLOBAL const Real* weights, GLOBAL const Real* x, GLOBAL Real* y) {
  EACH_VALUE(i, count) y[i] = weights[i] * x[i];
}

/// y -= scalars[factor] x
KERNEL(subtract_scaled, uint count, GLOBAL const Real* scalars, uint factor, GLOBAL const Real* x,
       GLOBAL Real* y) {
  const Real scale = scalars[factor];
  EACH_VALUE(i, count) y[i] -= scale * x[i];
}

/// Ap = Az + beta Ap, and r -= alpha Ap. The old Ap may hold anything if beta is zero.
KERNEL(subtract_kept, uint count, GLOBAL const Real* scalars, GLOBAL const Real* az,
       GLOBAL Real* ap, GLOBAL Real* r) {
  const Real alpha = scalars[kAlpha];
  const Real beta = scalars[kBeta];
  EACH_VALUE(i, count) {
    const Real kept = beta * ap[i];
    const Real product = az[i] + (beta == 0 ? 0 : kept);
    ap[i] = product;
    r[i] -= alpha * product;
  }
}

/// Each group's part of z.Az, p.Az and z.r.
KERNEL(three_dots, uint count, GLOBAL const Real* z, GLOBAL const Real* az, GLOBAL const Real* p,
       GLOBAL const Real* r, GLOBAL Real* sums) {
  Real zaz = 0, paz = 0, zr = 0;
#ifdef VOXPHYS_CPU
#pragma omp simd reduction(+ : zaz, paz, zr)
  for (size_t i = (size_t)count * group / groups; i < (size_t)count * (group + 1) / groups; ++i) {
#else
  EACH_ITEM(i, count) {
#endif
    zaz += z[i] * az[i];
    paz += p[i] * az[i];
    zr += z[i] * r[i];
  }
  zaz = group_sum(SHARED, zaz);
  paz = group_sum(SHARED, paz);
  zr = group_sum(SHARED, zr);
  if (LEADER) store3(sums, GROUP, vec3(zaz, paz, zr));
}
