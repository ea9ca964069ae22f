// A sparse Cholesky factorisation as the preconditioner of a small model on which iteration stalls.
#pragma once

#include "engine/krylov/cg.hpp"
#include "engine/tiles/tile_operator.hpp"

namespace voxphys {

/// Returns an empty function unless the matrix is small, whole on this rank, in double precision,
/// without a shift and not singular. The matrix has had its fix(), and must outlive the result.
/// Cells of all kinds get the mean material.
Preconditioner sparse_factors(TileOperator& matrix);

}  // namespace voxphys
