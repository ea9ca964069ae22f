// Real matrices in the Matrix Market exchange format (Boisvert, Pozo and Remington, 1996).
#pragma once

#include <vector>

#include "engine/sparse/csr_matrix.hpp"
#include "io/file/bytes.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// Reads the coordinate and the array layout; real, integer and pattern values; general, symmetric
/// and skew-symmetric matrices; plain or gzipped.
class MatrixMarketFile {
 public:
  /// Counted from 0.
  struct Entry {
    std::int32_t row, column;
    double value;
  };

  /// Parses on all threads. A malformed file gives an InputError that names its line.
  explicit MatrixMarketFile(Path path, Monitor* monitor = nullptr);

  std::int64_t rows() const { return rows_; }

  /// Both triangles of a symmetric matrix. Each row keeps the file's order, and its repeats, which
  /// add up in a product. The zeros of the array layout are left out.
  template <class Real>
  CsrMatrix<Real> csr() const;

 private:
  class Parser;

  Path path_;
  std::int64_t rows_ = 0, columns_ = 0;
  /// The factor from an entry to its mirror image, or 0 if the matrix is general.
  int mirror_ = 0;
  std::vector<std::vector<Entry>> runs_;
};

}  // namespace voxphys
