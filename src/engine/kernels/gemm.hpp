// The product of dense matrices, on all threads.
#pragma once

#include "engine/kernels/kernel_options.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Entry (i, j) is data[i * row_stride + j * column_stride].
template <class T>
struct MatrixView {
  T* data;
  Index rows, columns, row_stride, column_stride = 1;

  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// A thread holds `depth` x `columns` of B in its cache while up to `rows` of A stream past, and
/// reads and writes its part of C once for each such block.
struct GemmBlocking {
  Index rows, depth, columns;
};

/// For a product of `rows` x `depth` with `depth` x `columns`, on the calling thread's team.
GemmBlocking gemm_blocking(Index rows, Index depth, Index columns, Index real_bytes);

/// c = alpha a b + beta c, where a beta of 0 does not read c. a and b may have any strides. c has a
/// stride of 1 and overlaps neither. The bits do not depend on the number of threads.
template <class Real>
void gemm(Real alpha, MatrixView<const Real> a, MatrixView<const Real> b, Real beta,
          MatrixView<Real> c, const KernelOptions& options = {});

}  // namespace VOXPHYS_INTERNAL voxphys
