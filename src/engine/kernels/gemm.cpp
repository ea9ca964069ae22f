#include "engine/kernels/gemm.hpp"

#include "core/threads.hpp"
#include "engine/kernels/cpu_routine.hpp"

// GCC takes the visibility of a template from the block that defines it.
namespace VOXPHYS_INTERNAL voxphys {
namespace {

/// The size of the fewest equal parts of at most `limit`, as a multiple of `unit`.
Index even_part(Index count, Index limit, Index unit) {
  return parts_of(parts_of(count, parts_of(count, limit)), unit) * unit;
}

/// Multiples of every instruction set's tile in registers.
constexpr Index kRowUnit = 24;
constexpr Index kColumnUnitBytes = 192;

/// A result of so few entries is too little to share out, so the threads share out the sum.
constexpr Index kSmallResult = 96 * 96;
constexpr Index kPartDepth = 3072;
constexpr Index kMaxParts = 64;

template <class Real>
void multiply_blocks(Real alpha, MatrixView<const Real> a, MatrixView<const Real> b, Real beta,
                     MatrixView<Real> c, const KernelOptions& options) {
  const CpuRoutine pack(algebra_program(), kPrecisionOf<Real>, "gemm_pack", options);
  const CpuRoutine multiply(algebra_program(), kPrecisionOf<Real>, "gemm_block", options);
  // An empty sum takes one block, which scales c.
  const Index terms = std::max<Index>(a.columns, 1);
  const GemmBlocking block = gemm_blocking(c.rows, terms, c.columns, sizeof(Real));
  const Index across = parts_of(c.columns, block.columns);
  const bool threaded = 1.0 * c.rows * c.columns * terms > 8e5;
  run_tasks(across * parts_of(c.rows, block.rows), threaded, options.monitor, [&](Index task) {
    const Index row = task / across * block.rows;
    const Index column = task % across * block.columns;
    const Index columns = std::min(block.columns, c.columns - column);
    Workspace space((block.depth * block.columns + 8 * (block.depth + 32)) * sizeof(Real));
    Real* packed = space.as<Real>();
    for (Index k = 0; k < terms; k += block.depth) {
      const Index depth = std::min(block.depth, a.columns - k);
      pack(b.data + k * b.row_stride + column * b.column_stride, b.row_stride, b.column_stride,
           depth, columns, packed);
      multiply(std::min(block.rows, c.rows - row), depth, columns, alpha,
               a.data + row * a.row_stride + k * a.column_stride, a.row_stride, a.column_stride,
               packed, k == 0 ? beta : Real{1}, c.data + row * c.row_stride + column, c.row_stride,
               packed + block.depth * block.columns);
    }
  });
}

template <class Real>
void set_entry(Real& entry, Real product, Real beta) {
  entry = beta == 0 ? product : product + beta * entry;
}

template <class Real>
void multiply_in_parts(Real alpha, MatrixView<const Real> a, MatrixView<const Real> b, Real beta,
                       MatrixView<Real> c, const KernelOptions& options) {
  const Index depth = std::max(kPartDepth, parts_of(a.columns, kMaxParts));
  const Index parts = parts_of(a.columns, depth);
  const Index size = c.rows * c.columns;
  Workspace space(parts * size * sizeof(Real));
  Real* sums = space.as<Real>();
  run_tasks(parts, true, options.monitor, [&](Index part) {
    MatrixView<const Real> left = a;
    MatrixView<const Real> right = b;
    left.data += part * depth * a.column_stride;
    right.data += part * depth * b.row_stride;
    left.columns = right.rows = std::min(depth, a.columns - part * depth);
    multiply_blocks(alpha, left, right, Real{0}, {sums + part * size, c.rows, c.columns, c.columns},
                    options);
  });
  for (Index part = 1; part < parts; ++part) {
#pragma omp simd
    for (Index i = 0; i < size; ++i) sums[i] += sums[part * size + i];
  }
  for (Index i = 0; i < c.rows; ++i) {
    for (Index j = 0; j < c.columns; ++j) set_entry(c.data[i * c.row_stride + j], *sums++, beta);
  }
}

/// b and c are columns, and a has a stride of 1.
template <class Real>
void multiply_vector(Real alpha, MatrixView<const Real> a, MatrixView<const Real> b, Real beta,
                     MatrixView<Real> c, const KernelOptions& options) {
  const bool by_row = a.column_stride == 1 && (a.row_stride != 1 || a.columns > a.rows);
  const CpuRoutine kernel(algebra_program(), kPrecisionOf<Real>,
                          by_row ? "gemv_by_row" : "gemv_by_column", options);
  const bool copies = b.row_stride != 1;
  Workspace copy(copies ? b.rows * sizeof(Real) : 0);
  for (Index k = 0; copies && k < b.rows; ++k) copy.as<Real>()[k] = b.data[k * b.row_stride];
  const Real* x = copies ? copy.as<Real>() : b.data;
  const bool threaded = a.rows * a.columns > 1 << 16;
  const Index run =
      even_part(a.rows, std::min<Index>(parts_of(a.rows, threaded ? thread_count() : 1), 2048), 16);
  run_tasks(parts_of(a.rows, run), threaded, options.monitor, [&](Index task) {
    const Index first = task * run;
    const Index rows = std::min(run, a.rows - first);
    Workspace space(run * sizeof(Real));
    Real* sums = space.as<Real>();
    std::fill_n(sums, run, 0);
    kernel(rows, a.columns, a.data + first * a.row_stride, by_row ? a.row_stride : a.column_stride,
           x, sums);
    for (Index i = 0; i < rows; ++i) {
      set_entry(c.data[(first + i) * c.row_stride], alpha * sums[i], beta);
    }
  });
}

}  // namespace

GemmBlocking gemm_blocking(Index rows, Index depth, Index columns, Index real_bytes) {
  constexpr Index kMaxRows = 4096;
  // Fewer multiply-adds are not worth another thread.
  constexpr double kMinShare = 4e5;
  const Index unit = kColumnUnitBytes / real_bytes;
  // Deep blocks pass over C less often, and wide ones over A.
  const Index cache = second_level_cache_bytes();
  const Index max_depth = std::clamp<Index>(cache / 256 / real_bytes, 256, 4096 / real_bytes);
  const Index block_depth = even_part(depth, max_depth, 16);
  const Index widest =
      cache * 3 / 4 / std::max(block_depth, max_depth / 2) / kColumnUnitBytes * unit;
  const auto threads = static_cast<Index>(
      std::clamp<double>(1.0 * rows * depth * columns / kMinShare, 1, thread_count()));
  // Each thread gets as many blocks as the others. Cutting columns repeats no packing, so rows are
  // cut only where columns would get narrow.
  Index across = parts_of(columns, widest);
  Index down = parts_of(rows, kMaxRows);
  while (across * down % threads != 0 && across * down < 8 * threads) {
    ++(columns / (across + 1) >= std::min(widest / 2, rows / down) ? across : down);
  }
  const Index line = 64 / real_bytes;
  return {parts_of(parts_of(rows, down), kRowUnit) * kRowUnit, block_depth,
          parts_of(parts_of(columns, across), line) * line};
}

template <class Real>
void gemm(Real alpha, MatrixView<const Real> a, MatrixView<const Real> b, Real beta,
          MatrixView<Real> c, const KernelOptions& options) {
  if (a.columns != b.rows || c.rows != a.rows || c.columns != b.columns) {
    throw InputError("the product of {} x {} and {} x {} is not {} x {}", a.rows, a.columns, b.rows,
                     b.columns, c.rows, c.columns);
  }
  if (c.rows == 0 || c.columns == 0) return;
  if (c.column_stride != 1 && c.columns > 1) {
    if (c.row_stride != 1 && c.rows > 1) {
      throw InputError("the rows or the columns of a product must be contiguous");
    }
    return gemm(alpha, b.transposed(), a.transposed(), beta, c.transposed(), options);
  }
  if (c.columns == 1 && (a.row_stride == 1 || a.column_stride == 1)) {
    return multiply_vector(alpha, a, b, beta, c, options);
  }
  if (c.rows == 1 && (b.row_stride == 1 || b.column_stride == 1)) {
    return multiply_vector(alpha, b.transposed(), a.transposed(), beta, c.transposed(), options);
  }
  if (c.rows * c.columns <= kSmallResult && a.columns > kPartDepth) {
    return multiply_in_parts(alpha, a, b, beta, c, options);
  }
  multiply_blocks(alpha, a, b, beta, c, options);
}

template void gemm(float, MatrixView<const float>, MatrixView<const float>, float,
                   MatrixView<float>, const KernelOptions&);
template void gemm(double, MatrixView<const double>, MatrixView<const double>, double,
                   MatrixView<double>, const KernelOptions&);

}  // namespace VOXPHYS_INTERNAL voxphys
