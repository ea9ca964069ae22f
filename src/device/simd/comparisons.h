// Comparisons of all lanes of a Number, for programs in single precision.
#pragma once

#include "device/simd/intrinsics.h"
#include "device/simd/lanes.h"

#ifndef VOXPHYS_CPU

INLINE Number positive_part(Number value) {
  return value > 0 ? value : 0;
}

INLINE bool any_above(Number value, Real limit) {
  return value > limit;
}

#elif defined(__AVX512F__)

INLINE Number positive_part(Number value) {
  return _mm512_max_ps(value, Number{});
}

INLINE bool any_above(Number value, Real limit) {
  return _mm512_cmp_ps_mask(value, all_lanes(limit), _CMP_GT_OQ) != 0;
}

#elif defined(__AVX2__)

INLINE Number positive_part(Number value) {
  return _mm256_max_ps(value, Number{});
}

INLINE bool any_above(Number value, Real limit) {
  return _mm256_movemask_ps(_mm256_cmp_ps(value, all_lanes(limit), _CMP_GT_OQ)) != 0;
}

#else

INLINE Number positive_part(Number value) {
  return value > 0 ? value : Number{};
}

INLINE bool any_above(Number value, Real limit) {
  const auto above = value > limit;
  return (above[0] | above[1] | above[2] | above[3]) != 0;
}

#endif
