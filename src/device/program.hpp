// The kernels of one physics, built for every back end by voxphys_program() in layer.cmake.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "device/cpu/kernel_table.hpp"
#include "voxphys/export.hpp"
#include "voxphys/run.hpp"

namespace VOXPHYS_INTERNAL voxphys {

constexpr std::size_t real_bytes(Precision precision) {
  return precision == Precision::kSingle ? sizeof(float) : sizeof(double);
}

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

}  // namespace VOXPHYS_INTERNAL voxphys
