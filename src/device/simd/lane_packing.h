// Expand and compress on the CPU: moves between the lanes that a mask marks and values that lie
// packed in memory. AVX-512 has instructions for both, AVX2 permutes by a table, and the other
// instruction sets move lane by lane.
#pragma once

#include "device/simd/intrinsics.h"
#include "device/simd/lanes.h"

#ifdef VOXPHYS_CPU

#if defined(__AVX2__) && !defined(__AVX512F__)

/// For each mask, the lane that each lane takes its value from. A permutation reads only the lowest
/// three bits of an entry, while a blend or a masked store reads only its sign.
struct LaneOrders {
  /// Unmarked lanes take the last lane, which is empty unless all are marked.
  signed char expanded[256][8] = {};
  /// Each lane's place among the marked lanes, or with a negative sign among the others.
  signed char merged[256][8] = {};
  /// The marked lanes in order, with a negative sign.
  signed char compressed[256][8] = {};

  constexpr LaneOrders() {
    constexpr int kSign = -128;
    for (int marks = 0; marks < 256; ++marks) {
      for (int lane = 0, count = 0; lane < 8; ++lane) {
        const bool marked = (marks >> lane & 1) != 0;
        expanded[marks][lane] = static_cast<signed char>(marked ? count : 7);
        merged[marks][lane] = static_cast<signed char>(marked ? count : lane - count + kSign);
        if (marked) compressed[marks][count++] = static_cast<signed char>(lane + kSign);
      }
    }
  }
};

constexpr LaneOrders kLaneOrders;

INLINE __m128i load_order(const signed char* order) {
  return _mm_loadl_epi64(reinterpret_cast<const __m128i*>(order));
}

INLINE __m256 reordered(__m256 lanes, const signed char* order) {
  return _mm256_permutevar8x32_ps(lanes, _mm256_cvtepu8_epi32(load_order(order)));
}

#endif

/// The next values in the marked lanes, and 0 in the others. It reads no more than it takes.
template <class T>
INLINE Number expand_load(const T*& next, uint marks) {
  using Stored [[gnu::vector_size(kLanes * sizeof(T))]] = T;
  const T* values = next;
  const int count = __builtin_popcount(marks);
  next += count;
  Stored lanes{};
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 8) {
    lanes = _mm512_maskz_expandloadu_pd(marks, values);
  } else if constexpr (kLanes == 8) {
    lanes = _mm256_maskz_expandloadu_ps(marks, values);
  } else {
    lanes = _mm512_maskz_expandloadu_ps(marks, values);
  }
#else
#if defined(__AVX2__)
  if constexpr (sizeof(Stored) == 32 && sizeof(T) == 4) {
    const __m256i wanted =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    lanes = reordered(_mm256_maskload_ps(values, wanted), kLaneOrders.expanded[marks]);
    return __builtin_convertvector(lanes, Number);
  }
#endif
  if (marks == kAllLanes) {
    __builtin_memcpy(&lanes, values, sizeof(lanes));
  } else if (marks != 0) {
    UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
      if (marks >> lane & 1) lanes[lane] = *values++;
    }
  }
#endif
  return __builtin_convertvector(lanes, Number);
}

/// Appends the marked lanes. It may overwrite kLanes values.
template <class T>
INLINE void compress_store(T*& next, uint marks, Piece<kLanes * sizeof(T) / sizeof(Real)> lanes) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 8) {
    lanes = _mm512_maskz_compress_pd(marks, lanes);
  } else {
    lanes = _mm512_maskz_compress_ps(marks, lanes);
  }
  store_number(next, lanes);
  next += __builtin_popcount(marks);
#else
#if defined(__AVX2__)
  if constexpr (sizeof(T) == 4) {
    store_number(next, reordered(lanes, kLaneOrders.compressed[marks]));
    next += __builtin_popcount(marks);
    return;
  }
#endif
  if (marks == kAllLanes) {
    store_number(next, lanes);
    next += kLanes;
  } else if (marks != 0) {
    UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
      *next = lanes[lane];
      next += marks >> lane & 1;
    }
  }
#endif
}

/// Gives the marked lanes the first values of `marked`, and the other lanes those of `unmarked`.
/// This and the next two functions take single precision only.
template <class Floats>
INLINE Floats expand_both(uint marks, Floats marked, Floats unmarked) {
#if defined(__AVX512F__)
  // On AMD's processors the forms that zero other lanes wait for the register's last value.
  return _mm512_mask_expand_ps(_mm512_mask_expand_ps(marked, marks, marked), ~marks, unmarked);
#elif defined(__AVX2__)
  const __m256i places = _mm256_cvtepi8_epi32(load_order(kLaneOrders.merged[marks]));
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(marked, places),
                          _mm256_permutevar8x32_ps(unmarked, places), _mm256_castsi256_ps(places));
#else
  // In a lattice, all of four lanes are marked nine times in ten.
  if (marks == kAllLanes) return marked;
  Floats lanes;
  uint count = 0;
  UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
    lanes[lane] = (marks >> lane & 1) != 0 ? marked[count] : unmarked[lane - count];
    count += marks >> lane & 1;
  }
  return lanes;
#endif
}

/// The same with zeros in the marked lanes.
template <class Floats>
INLINE Floats expand_unmarked(uint marks, Floats unmarked) {
#if defined(__AVX512F__)
  return _mm512_maskz_mov_ps(~marks, _mm512_mask_expand_ps(unmarked, ~marks, unmarked));
#else
  return expand_both(marks, Floats{}, unmarked);
#endif
}

/// The reverse of expand_both(). It writes nothing but the lanes' values.
template <class Floats>
INLINE void compress_both(uint marks, Floats lanes, float* marked, float* unmarked) {
#if defined(__AVX512F__)
  // On AMD's processors, compressing straight to memory is microcode.
  const uint count = count_bits(marks);
  _mm512_mask_storeu_ps(marked, (1U << count) - 1, _mm512_mask_compress_ps(lanes, marks, lanes));
  _mm512_mask_storeu_ps(unmarked, kAllLanes >> count,
                        _mm512_mask_compress_ps(lanes, ~marks, lanes));
#elif defined(__AVX2__)
  const __m256i first = _mm256_cvtepi8_epi32(load_order(kLaneOrders.compressed[marks]));
  const __m256i second =
      _mm256_cvtepi8_epi32(load_order(kLaneOrders.compressed[marks ^ kAllLanes]));
  _mm256_maskstore_ps(marked, first, _mm256_permutevar8x32_ps(lanes, first));
  _mm256_maskstore_ps(unmarked, second, _mm256_permutevar8x32_ps(lanes, second));
#else
  if (marks == kAllLanes) {
    __builtin_memcpy(marked, &lanes, sizeof(lanes));
    return;
  }
  UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
    *((marks >> lane & 1) != 0 ? marked++ : unmarked++) = lanes[lane];
  }
#endif
}

#endif
