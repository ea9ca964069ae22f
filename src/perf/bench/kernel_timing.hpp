// Runs the kernels that `bench` measures, on inputs of their own.
#pragma once

#include "perf/bench/kernel_input.hpp"
#include "perf/stopwatch.hpp"

namespace voxphys::perf {

/// GEMM, CSR, the stencil and the FFTs run on the CPU only, and flow in single precision only.
bool runs_on(KernelKind kernel, Precision precision, const DeviceInfo& device);

/// The peak memory that timing the task takes.
double timing_bytes(const KernelTask& task);

/// Seconds for one call. Throws a ResourceError if its data do not fit.
double time_kernel(const KernelInput& input, const Stopwatch& watch);

/// Seconds to build the grids of a bone's solve.
double time_bone_setup(const Mask& bone, const Stopwatch& watch);

}  // namespace voxphys::perf
