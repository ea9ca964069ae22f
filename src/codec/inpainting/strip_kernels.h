// Inpainting's product and its red-black sweep, over the listed strips.
#pragma once

#include "codec/inpainting/strip_layout.h"
#include "codec/integers.h"
#include "device/simd/lanes.h"

/// A x at lanes [lane, lane + kLanes) of a strip.
INLINE Number strip_product(const StripMatrix& matrix, const float* x, int strip, int lane) {
  const long here = long{strip} * kStrip + lane;
  const Number own = load_number(x + here);
  Number sum = matrix.leak != nullptr ? own * load_number(matrix.leak + here) : Number{};
  const auto& beside = matrix.beside[strip].strips;
  for (int i = 0; i < matrix.direction_count; ++i) {
    const Direction way = matrix.directions[i];
    const long ahead = long{beside[1 + way.dz][1 + way.dy]} * kStrip + lane + way.dx;
    const long behind = long{beside[1 - way.dz][1 - way.dy]} * kStrip + lane - way.dx;
    sum += load_number(way.conductances + here) * (own - load_number(x + ahead)) +
           load_number(way.conductances + behind) * (own - load_number(x + behind));
  }
  return sum;
}

/// out = b - A x at the unknown voxels, and 0 at the others. A null b is zeros.
KERNEL(strip_residual, const StripMatrix* matrix, const int* strips, long count, const float* b,
       const float* x, float* out) {
  for (long i = 0; i < count; ++i) {
    for (int lane = 0; lane < kStrip; lane += kLanes) {
      const long here = long{strips[i]} * kStrip + lane;
      Number residual = -strip_product(*matrix, x, strips[i], lane);
      if (b != nullptr) residual += load_number(b + here);
      residual = load_number(matrix->inverse + here) != 0 ? residual : 0;
      __builtin_memcpy(out + here, &residual, sizeof(residual));
    }
  }
}

/// Half a red-black sweep: out is x, with A x = b solved at voxels whose x + y + z has that parity.
KERNEL(strip_sweep, const StripMatrix* matrix, const int* strips, long count, int colour,
       const float* b, const float* x, float* out) {
  for (long i = 0; i < count; ++i) {
    const Ints moves = ((lane_numbers() + matrix->odd[strips[i]]) & 1) == colour;
    for (int lane = 0; lane < kStrip; lane += kLanes) {
      const long here = long{strips[i]} * kStrip + lane;
      const Number residual = load_number(b + here) - strip_product(*matrix, x, strips[i], lane);
      const Number change = residual * load_number(matrix->inverse + here);
      const Number next = load_number(x + here) + (moves ? change : 0);
      __builtin_memcpy(out + here, &next, sizeof(next));
    }
  }
}
