// The dense product. A block of B is packed into the second-level cache, and the rows of A stream
// past it from where they lie. A tile of C is summed in registers.
//
//   packed B    | sliver 0: [depth][kTileColumns] | sliver 1 | ...     the last may be narrower
#pragma once

#include "device/simd/vector_moves.h"

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kTileRows = 8;
constexpr int kTileVectors = 3;
#else
constexpr int kTileRows = 6;
constexpr int kTileVectors = 2;
#endif
constexpr int kTileColumns = kTileVectors * kWidth;

/// c = alpha a b + beta c, for one tile.
struct TileProduct {
  Index depth;
  Real alpha, beta;
  /// Has kTileRows rows, whatever `rows` is.
  const Real* a;
  Index a_stride;
  Index rows, c_stride;
};

/// Prefetches the row of A at `upcoming` meanwhile.
template <int kVectors>
[[gnu::noinline]] void multiply_tile(const TileProduct& tile, const Real* b, Index columns, Real* c,
                                     const Real* upcoming) {
  Vector sums[kTileRows][kVectors];
  const Real* row = c;
  UNROLL for (auto& sum : sums) {
    UNROLL for (int j = 0; j < kVectors; ++j) sum[j] = Vector{};
    UNROLL for (int j = 0; j < kVectors * kWidth; j += kLine) __builtin_prefetch(row + j, 1, 2);
    __builtin_prefetch(row + Index{kVectors} * kWidth - 1, 1, 2);
    advance(row, tile.c_stride);
  }
  const Real* a = tile.a;
  const Index a_stride = tile.a_stride;
  const auto add_term = [&](Index k) INLINE_LAMBDA {
    Vector terms[kVectors];
    UNROLL for (int j = 0; j < kVectors; ++j) terms[j] = load(b + Index{j} * kWidth);
    UNROLL for (int i = 0; i < kTileRows; ++i) {
      const Real factor = a[i * a_stride + k];
      UNROLL for (int j = 0; j < kVectors; ++j) sums[i][j] += factor * terms[j];
    }
    b += Index{kVectors} * kWidth;
  };
  const Index depth = tile.depth;
  for (Index k = 0; k < depth; ++k) {
    __builtin_prefetch(upcoming + k, 0, 2);
    add_term(k);
  }
  const Real alpha = tile.alpha;
  const Real beta = tile.beta;
  UNROLL for (int i = 0; i < kTileRows; ++i) {
    if (i == tile.rows) break;
    UNROLL for (int j = 0; j < kVectors; ++j) {
      const Index count = j + 1 < kVectors ? kWidth : columns - Index{j} * kWidth;
      Vector sum = alpha * sums[i][j];
      if (beta != 0) sum += beta * load_part(c + Index{j} * kWidth, count);
      store_part(c + Index{j} * kWidth, count, sum);
    }
    advance(c, tile.c_stride);
  }
}

/// Copies [rows][columns] to rows of `to_stride`, and fills each up to a whole register with zeros.
void pack(const Real* from, Index row_stride, Index column_stride, Index rows, Index columns,
          Real* to, Index to_stride) {
  if (row_stride == 1 && column_stride != 1) {
    for (Index j = 0; j < columns; j += kWidth) {
      for (Index i = 0; i < rows; i += kWidth) {
        transpose_tile(from + j * column_stride + i, column_stride, columns - j, rows - i, 1, true,
                       to + i * to_stride + j, to_stride);
      }
    }
    return;
  }
  for (Index i = 0; i < rows; ++i, from += row_stride, to += to_stride) {
    for (Index j = 0; j < columns; j += kWidth) {
      store(to + j, column_stride == 1 ? load_part(from + j, columns - j) : Vector{});
    }
    if (column_stride == 1) continue;
    for (Index j = 0; j < columns; ++j) to[j] = from[j * column_stride];
  }
}

INLINE Index whole_registers(Index count) {
  return (count + kWidth - 1) / kWidth * kWidth;
}

KERNEL(gemm_pack, const Real* b, Index row_stride, Index column_stride, Index depth, Index columns,
       Real* packed) {
  // A few rows at a time read B in the order in which it lies.
  const Index band = column_stride == 1 ? 4 : depth;
  for (Index k = 0; k < depth; k += band) {
    for (Index j = 0; j < columns; j += kTileColumns) {
      const Index width = min_index(kTileColumns, columns - j);
      const Real* from = b + k * row_stride + j * column_stride;
      for (Index ahead = 2 * band; column_stride == 1 && ahead < 3 * band; ++ahead) {
        for (int i = 0; i < kTileColumns; i += kLine)
          __builtin_prefetch(from + ahead * row_stride + i);
      }
      pack(from, row_stride, column_stride, min_index(band, depth - k), width,
           packed + j * depth + k * whole_registers(width), whole_registers(width));
    }
  }
}

/// c = alpha a packed + beta c. `spare` has room for 8 rows of depth + 2 kLine.
KERNEL(gemm_block, Index rows, Index depth, Index columns, Real alpha, const Real* a,
       Index row_stride, Index column_stride, const Real* packed, Real beta, Real* c,
       Index c_stride, Real* spare) {
  for (Index i = 0; i < rows; i += kTileRows) {
    TileProduct tile{
        depth,   alpha, beta, a + i * row_stride, row_stride, min_index(kTileRows, rows - i),
        c_stride};
    const Real* next = tile.a + kTileRows * row_stride;
    if (column_stride != 1 || tile.rows < kTileRows) {
      const Index stride = whole_registers(depth) + kLine;
      pack(tile.a, row_stride, column_stride, tile.rows, depth, spare, stride);
      __builtin_memset(spare + tile.rows * stride, 0,
                       (kTileRows - tile.rows) * stride * sizeof(Real));
      tile.a = spare;
      tile.a_stride = stride;
    }
    for (Index j = 0; j < columns; j += kTileColumns) {
      const Index width = min_index(kTileColumns, columns - j);
      auto* multiply = width <= kWidth       ? multiply_tile<1>
                       : width <= 2 * kWidth ? multiply_tile<2>
                                             : multiply_tile<kTileVectors>;
      multiply(tile, packed + j * depth, width, c + i * c_stride + j,
               next + j / kTileColumns % kTileRows * row_stride);
    }
  }
}

/// The next two add the products of a matrix with a contiguous vector to `sums`, and read the
/// matrix from where it lies, a few lines at a time.
constexpr int kVectorLines = 8;

/// For a matrix whose rows are contiguous.
KERNEL(gemv_by_row, Index rows, Index depth, const Real* a, Index stride, const Real* x,
       Real* sums) {
  for (Index row = 0; row < rows; row += kVectorLines) {
    Vector parts[kVectorLines] = {};
    const auto add = [&](Index k, Index count) INLINE_LAMBDA {
      UNROLL for (int i = 0; i < kVectorLines; ++i) {
        const Real* line = a + min_index(row + i, rows - 1) * stride;
        parts[i] += load_part(line + k, count) * load_part(x + k, count);
      }
    };
    Index k = 0;
    for (; k + kWidth <= depth; k += kWidth) add(k, kWidth);
    add(k, depth - k);
    UNROLL for (int i = 0; i < kVectorLines; ++i) {
      for (int lane = 0; lane < kWidth && row + i < rows; ++lane) sums[row + i] += parts[i][lane];
    }
  }
}

/// For a matrix whose columns are contiguous. `sums` has room for whole registers.
KERNEL(gemv_by_column, Index rows, Index depth, const Real* a, Index stride, const Real* x,
       Real* sums) {
  for (Index k = 0; k < depth; k += kVectorLines) {
    for (Index row = 0; row < rows; row += kWidth) {
      Vector sum = load(sums + row);
      UNROLL for (int i = 0; i < kVectorLines; ++i) {
        if (k + i < depth) sum += x[k + i] * load_part(a + (k + i) * stride + row, rows - row);
      }
      store(sums + row, sum);
    }
  }
}
