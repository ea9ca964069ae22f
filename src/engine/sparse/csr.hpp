// The product of a sparse matrix in compressed rows with a vector, on all threads.
#pragma once

#include "engine/kernels/cpu_routine.hpp"
#include "engine/sparse/csr_matrix.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Throws an InputError unless the starts rise from 0 to the number of entries, and every column
/// is in the matrix.
template <class Real>
void check_csr(const CsrView<Real>& matrix);

/// Threads take runs of rows with equal numbers of entries, and the bits do not depend on how many
/// threads there are.
///
/// If the columns are scattered over more of x than the cache holds, the product keeps a copy of
/// the matrix in blocks of rows, each sorted by column. x then streams through the cache in order.
template <class Real>
class CsrProduct {
 public:
  /// Borrows the arrays, which pass check_csr() and stay unchanged. The columns of a row may come
  /// in any order, and repeat.
  explicit CsrProduct(CsrView<Real> matrix, const KernelOptions& options = {});

  /// y = A x, where the two do not overlap.
  void multiply(const Real* x, Real* y) const;

  bool is_blocked() const { return !block_rows_.empty(); }

 private:
  void sort_blocks();

  CsrView<Real> matrix_;
  CpuRoutine by_row_, by_column_;
  /// The first row of each run or block, and then the number of rows.
  std::vector<Index> firsts_;
  /// The sorted copy, with rows counted from the block's first.
  Array<std::uint16_t> block_rows_;
  Array<std::int32_t> block_indices_;
  Array<Real> block_values_;
};

extern template class CsrProduct<float>;
extern template class CsrProduct<double>;

}  // namespace VOXPHYS_INTERNAL voxphys
