// Sparse matrices on the host, in compressed rows.
#pragma once

#include <cstdint>
#include <span>

#include "voxphys/kernels.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Where a matrix has entries.
struct CsrPattern {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> indices;

  std::uint32_t row_count() const { return starts.size() - 1; }
  std::uint32_t length(std::uint32_t row) const { return starts[row + 1] - starts[row]; }
};

}  // namespace VOXPHYS_INTERNAL voxphys
