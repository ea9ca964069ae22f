// Sparse matrices on the host, in compressed rows.
#pragma once

#include <cstdint>
#include <span>

#include "voxphys/array.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Row i has the entries from `starts[i]` up to `starts[i + 1]`, whose columns are in `indices`.
template <class Real>
struct CsrView {
  std::int64_t rows, columns;
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> indices;
  std::span<const Real> values;
};

template <class Real>
struct CsrMatrix {
  std::int64_t rows, columns;
  Array<std::int64_t> starts;
  Array<std::int32_t> indices;
  Array<Real> values;

  CsrView<Real> view() const { return {rows, columns, starts, indices, values}; }
};

/// Where a matrix has entries.
struct CsrPattern {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> indices;

  std::uint32_t row_count() const { return starts.size() - 1; }
  std::uint32_t length(std::uint32_t row) const { return starts[row + 1] - starts[row]; }
};

}  // namespace VOXPHYS_INTERNAL voxphys
