// The kernels of one physics, built for every back end by voxphys_program() in layer.cmake.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "voxphys/run.hpp"

namespace voxphys {

constexpr std::size_t real_bytes(Precision precision) {
  return precision == Precision::kSingle ? sizeof(float) : sizeof(double);
}

struct CpuKernel {
  /// Null ends a table.
  const char* name;
  /// Does the work of one group.
  void (*run)(std::uint32_t group, std::uint32_t groups, void* shared, void* const* arguments);
  /// The size of each parameter, and then 0.
  const std::size_t* sizes;
};

struct CpuBuild {
  std::string_view instruction_set;
  Precision precision;
  const CpuKernel* kernels;
};

struct Program {
  std::string_view name;
  std::span<const CpuBuild> cpu;
  /// The dialect and all kernel files, for the OpenCL compiler.
  std::string_view source;
  /// A fat binary for each precision. Empty if the build had no CUDA compiler.
  std::array<std::string_view, 2> cuda;
};

}  // namespace voxphys
