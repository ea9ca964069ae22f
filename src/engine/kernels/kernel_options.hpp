// What the FFT, the matrix products and the stencil share.
#pragma once

#include <cstdint>
#include <string_view>

#include "voxphys/export.hpp"
#include "voxphys/monitor.hpp"

namespace VOXPHYS_INTERNAL voxphys {

using Index = std::int64_t;

/// How many parts of at most `size` make up `count`.
constexpr Index parts_of(Index count, Index size) {
  return (count + size - 1) / size;
}

struct KernelOptions {
  /// The name of a CPU device, such as "avx2". Empty means the fastest.
  std::string_view instruction_set;
  /// Lets the caller stop a long call. It must outlive any plan that is made with these options.
  Monitor* monitor = nullptr;
};

}  // namespace VOXPHYS_INTERNAL voxphys
