// Loads, stores and transposes of one register, for CPU_ONLY programs.
#pragma once

#include "device/simd/intrinsics.h"
#include "device/simd/lanes.h"

using Index = std::int64_t;

#ifdef __AVX2__
constexpr int kWidth = kLanes;
#else
constexpr int kWidth = 16 / sizeof(Real);
#endif
/// Reals in a cache line.
constexpr int kLine = 64 / sizeof(Real);

using Vector = Piece<kWidth>;
/// Integers of a Real's size, as comparisons give them.
using Mask = decltype(Vector{} < Vector{});

INLINE Vector load(const Real* from) {
  using Unaligned [[gnu::aligned(sizeof(Real))]] = Vector;
  return *reinterpret_cast<const Unaligned*>(from);
}

INLINE void store(Real* to, Vector value) {
  using Unaligned [[gnu::aligned(sizeof(Real))]] = Vector;
  *reinterpret_cast<Unaligned*>(to) = value;
}

/// `to` is aligned to a register.
INLINE void store_past_cache(Real* to, Vector value) {
#if defined(__AVX512F__)
  _mm512_stream_ps(reinterpret_cast<float*>(to), (__m512)value);
#elif defined(__AVX2__)
  _mm256_stream_ps(reinterpret_cast<float*>(to), (__m256)value);
#else
  store(to, value);
#endif
}

/// Other threads see those stores only after this.
INLINE void finish_stores_past_cache() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

#define INLINE_LAMBDA __attribute__((always_inline))

/// place += step, hidden from the optimiser. It would keep an address for each step of an unrolled
/// loop, on the stack.
template <class T>
INLINE void advance(T*& place, Index step) {
  place += step;
  asm("" : "+r"(place));
}

INLINE Index min_index(Index a, Index b) {
  return a < b ? a : b;
}

INLINE Index max_index(Index a, Index b) {
  return a > b ? a : b;
}

// The parts take any count, and touch no memory past it. Lanes that are not loaded are zero.
#if defined(__AVX512F__)

INLINE __mmask16 first_words(Index count) {
  return (1U << max_index(count, 0) * sizeof(Real) / 4) - 1;
}

INLINE Vector load_part(const Real* from, Index count) {
  return count >= kWidth ? load(from) : (Vector)_mm512_maskz_loadu_ps(first_words(count), from);
}

INLINE void store_part(Real* to, Index count, Vector value) {
  if (count >= kWidth) return store(to, value);
  _mm512_mask_storeu_ps(to, first_words(count), (__m512)value);
}

#else

[[gnu::noinline]] Vector load_few(const Real* from, Index count) {
  Vector value{};
  UNROLL for (int lane = 0; lane < kWidth - 1; ++lane) {
    if (lane < count) value[lane] = from[lane];
  }
  return value;
}

[[gnu::noinline]] void store_few(Real* to, Index count, Vector value) {
  UNROLL for (int lane = 0; lane < kWidth - 1; ++lane) {
    if (lane < count) to[lane] = value[lane];
  }
}

INLINE Vector load_part(const Real* from, Index count) {
  return count >= kWidth ? load(from) : load_few(from, count);
}

INLINE void store_part(Real* to, Index count, Vector value) {
  return count >= kWidth ? store(to, value) : store_few(to, count, value);
}

#endif

/// Swaps the off-diagonal blocks of every size, from `kSize` lanes down.
template <int kSize = kWidth / 2>
INLINE void transpose(Vector* rows) {
  UNROLL for (int row = 0; row < kWidth; ++row) {
    if ((row & kSize) != 0) continue;
    const Vector upper = rows[row];
    const Vector lower = rows[row + kSize];
    rows[row] = permuted<kWidth>(
        upper, lower, [](int lane) { return (lane & kSize) != 0 ? kWidth + lane - kSize : lane; });
    rows[row + kSize] = permuted<kWidth>(
        upper, lower, [](int lane) { return (lane & kSize) != 0 ? kWidth + lane : lane + kSize; });
  }
  if constexpr (kSize > 1) transpose<kSize / 2>(rows);
}

/// to[column * to_stride + row] = scale * from[row * from_stride + column], for up to a register's
/// width of rows and columns. `padded` fills up each row of `to` to a register with zeros.
[[gnu::noinline]] void transpose_edge(const Real* from, Index from_stride, Index rows,
                                      Index columns, Real scale, bool padded, Real* to,
                                      Index to_stride) {
  Vector tile[kWidth] = {};
  for (Index i = 0; i < min_index(rows, kWidth); ++i)
    tile[i] = load_part(from + i * from_stride, columns);
  transpose(tile);
  for (Index i = 0; i < min_index(columns, kWidth); ++i) {
    store_part(to + i * to_stride, padded ? kWidth : rows, tile[i] * scale);
  }
}

/// The same, and fast where the tile is whole.
INLINE void transpose_tile(const Real* from, Index from_stride, Index rows, Index columns,
                           Real scale, bool padded, Real* to, Index to_stride) {
  if (rows < kWidth || columns < kWidth) {
    return transpose_edge(from, from_stride, rows, columns, scale, padded, to, to_stride);
  }
  Vector tile[kWidth];
  UNROLL for (int i = 0; i < kWidth; ++i) {
    tile[i] = load(from);
    advance(from, from_stride);
  }
  transpose(tile);
  UNROLL for (int i = 0; i < kWidth; ++i) {
    store(to, tile[i] * scale);
    advance(to, to_stride);
  }
}
