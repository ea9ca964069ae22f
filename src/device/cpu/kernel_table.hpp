// An entry in the table of a program's CPU kernels. Every build of every program includes this
// file, so it includes next to nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

struct CpuKernel {
  /// Null ends a table.
  const char* name;
  /// Does the work of one group.
  void (*run)(std::uint32_t group, std::uint32_t groups, void* shared, void* const* arguments);
  /// The size of each parameter, and then 0.
  const std::size_t* sizes;
};

}  // namespace VOXPHYS_INTERNAL voxphys
