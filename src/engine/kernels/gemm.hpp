// The product of dense matrices, on all threads.
#pragma once

#include "engine/kernels/kernel_options.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// A thread holds `depth` x `columns` of B in its cache while up to `rows` of A stream past, and
/// reads and writes its part of C once for each such block.
struct GemmBlocking {
  Index rows, depth, columns;
};

/// For a product of `rows` x `depth` with `depth` x `columns`, on the calling thread's team.
GemmBlocking gemm_blocking(Index rows, Index depth, Index columns, Index real_bytes);

}  // namespace VOXPHYS_INTERNAL voxphys
