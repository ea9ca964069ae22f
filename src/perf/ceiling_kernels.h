// Kernels that do one thing as fast as a device can. Each leaves a value in `out`, so that no
// compiler drops its work.
#pragma once

#include "perf/ceiling_counts.h"

#if !defined(VOXPHYS_CPU) || defined(__AVX2__)
typedef Number Register;
#else
using Register [[gnu::vector_size(16)]] = Real;
#endif

INLINE Register register_of(Real value) {
  const Register zero = {0};
  return zero + value;
}

INLINE Real first_lane(Register value) {
#ifdef VOXPHYS_CPU
  return value[0];
#else
  return value;
#endif
}

KERNEL(describe_register, uint count, GLOBAL Real* out) {
  EACH_ITEM(i, count) out[i] = sizeof(Register);
}

/// Each item runs kChains chains of multiply-adds that do not wait for each other.
KERNEL(multiply_add, uint count, uint rounds, Real factor, GLOBAL Real* out) {
  EACH_ITEM(i, count) {
    const Register step = register_of(factor);
    Register chains[kChains];
    UNROLL for (uint k = 0; k < kChains; ++k) chains[k] = register_of((Real)(i + k));
    for (uint round = 0; round < rounds; round += 4) {
      UNROLL for (uint again = 0; again < 4; ++again) {
        UNROLL for (uint k = 0; k < kChains; ++k) chains[k] = chains[k] * step + step;
      }
    }
    UNROLL for (uint k = 1; k < kChains; ++k) chains[0] += chains[k];
    out[i] = first_lane(chains[0]);
  }
}

/// `values` has `pieces` pieces of kStreams rows of `length` registers. A group reads a piece,
/// moves on by `hop` pieces, and does that `repeats` times.
KERNEL(read_pieces, GLOBAL const Register* values, uint pieces, uint length, uint repeats, uint hop,
       GLOBAL Real* out) {
  Register sums[kStreams];
  UNROLL for (uint k = 0; k < kStreams; ++k) sums[k] = register_of(0);
  for (uint repeat = 0; repeat < repeats; ++repeat) {
    GLOBAL const Register* piece =
        values + (size_t)((GROUP + repeat * hop) % pieces) * kStreams * length;
    EACH(i, 0, length) {
      UNROLL for (uint k = 0; k < kStreams; ++k) sums[k] += piece[(size_t)k * length + i];
    }
  }
  UNROLL for (uint k = 1; k < kStreams; ++k) sums[0] += sums[k];
  const Real sum = group_sum(SHARED, first_lane(sums[0]));
  if (LEADER) out[GROUP] = sum;
}

/// A group adds the second half of its piece to the first: two reads for each write.
KERNEL(update_pieces, GLOBAL Register* values, uint length) {
  GLOBAL Register* piece = values + (size_t)GROUP * kStreams * length;
  const size_t half_piece = (size_t)kStreams / 2 * length;
  EACH(i, 0, length) {
    UNROLL for (uint k = 0; k < kStreams / 2; ++k) {
      piece[(size_t)k * length + i] += piece[half_piece + (size_t)k * length + i];
    }
  }
}

KERNEL(fill_registers, uint count, Real value, GLOBAL Register* values) {
  EACH_ITEM(i, count) values[i] = register_of(value);
}

/// Each item reads lines of 64 bytes in the order of a congruential generator, from `seed` on.
/// `zeros` has `mask` + 1 lines. If `waits`, each address depends on the value before it.
KERNEL(read_scattered, uint count, GLOBAL const uint* zeros, uint mask, uint seed, uint reads,
       uint waits, GLOBAL Real* out) {
  EACH_ITEM(i, count) {
    uint state = (seed + i) * 2654435761U;
    uint sum = 0;
    for (uint read = 0; waits && read < reads; ++read) {
      state = state * 1664525U + 1013904223U + zeros[(size_t)(state >> 6 & mask) * 16];
    }
    for (uint read = 0; !waits && read < reads; ++read) {
      state = state * 1664525U + 1013904223U;
      sum += zeros[(size_t)(state >> 6 & mask) * 16];
    }
    out[i] = (Real)((state & 0xFFFFU) + sum);
  }
}
