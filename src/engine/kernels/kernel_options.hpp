// What the FFT, the matrix products and the stencil share.
#pragma once

#include "voxphys/kernels.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// How many parts of at most `size` make up `count`.
constexpr Index parts_of(Index count, Index size) {
  return (count + size - 1) / size;
}

}  // namespace VOXPHYS_INTERNAL voxphys
