// The kernels that Operator and ConjugateGradients launch. A program includes one_value.h or
// three_values.h first.
#pragma once

#include "engine/krylov/scalars.h"

#ifndef VALUE_WIDTH
#error "Include engine/krylov/one_value.h or engine/krylov/three_values.h first."
#endif

KERNEL(fill_zero, uint count, GLOBAL Real* y) {
  EACH_VALUE(i, count) store_value(y, i, zero_value());
}

/// y = scalars[keep] y + scalars[add] x
KERNEL(combine, uint count, GLOBAL const Real* scalars, uint keep, uint add, GLOBAL const Real* x,
       GLOBAL Real* y) {
  const Real a = scalars[keep];
  const Real b = scalars[add];
  EACH_VALUE(i, count) store_value(y, i, a * load_value(y, i) + b * load_value(x, i));
}

/// p = z + beta p, and x += alpha p.
KERNEL(advance, uint count, GLOBAL const Real* scalars, GLOBAL const Real* z, GLOBAL Real* p,
       GLOBAL Real* x) {
  const Real alpha = scalars[kAlpha];
  const Real beta = scalars[kBeta];
  EACH_VALUE(i, count) {
    const Value direction = load_value(z, i) + beta * load_value(p, i);
    store_value(x, i, load_value(x, i) + alpha * direction);
    store_value(p, i, direction);
  }
}

/// The largest squared length in each group.
KERNEL(peak, uint count, GLOBAL const Real* x, GLOBAL Real* peaks) {
  Real largest = 0;
  EACH_ITEM(i, count) {
    const Real square = dot_values(load_value(x, i), load_value(x, i));
    largest = square > largest ? square : largest;
  }
  largest = group_max(SHARED, largest);
  if (LEADER) peaks[GROUP] = largest;
}

/// One step of flexible conjugate gradients, by one group. `sums` holds `count` parts of z.Az, p.Az
/// and z.r, where p is the last direction. The new one is z + beta p, conjugate to p. It counts
/// as rounding, and the step is left out, if it keeps less than `min_share` of z.Az.
KERNEL(find_step, uint count, GLOBAL const Real* sums, uint restart, Real min_share,
       GLOBAL Real* scalars) {
  Sum parts[3] = {0, 0, 0};
  EACH(i, 0, count) {
    UNROLL for (uint k = 0; k < 3; ++k) parts[k] += sums[3 * i + k];
  }
  const Real zaz = group_sum(SHARED, parts[0]);
  const Real paz = group_sum(SHARED, parts[1]);
  const Real zr = group_sum(SHARED, parts[2]);
  if (LEADER) {
    const Real beta = restart || scalars[kCurvature] <= 0 ? 0 : -paz / scalars[kCurvature];
    const Real curvature = zaz + beta * paz;
    // Nothing is left of z if the last step solved the system. A NaN passes through.
    const Real alpha = curvature <= min_share * zaz || zaz <= 0 ? 0 : zr / curvature;
    scalars[kBothSteps] = restart ? 0 : scalars[kAlpha] + alpha * beta;
    scalars[kAlpha] = alpha;
    scalars[kBeta] = beta;
    scalars[kCurvature] = alpha == 0 ? 0 : curvature;
    scalars[kDecrement] = alpha * zr;
  }
}
