// The model for machines whose caches move the data. It counts what voxphys's own kernels do.
#pragma once

#include "perf/prediction.hpp"

namespace voxphys::perf {

/// Leaves `flops` to the caller.
Prediction predict_with_caches(const KernelTask& task, const Machine& machine);

struct KernelTiming {
  KernelTask task;
  double seconds;
};

/// Sets a kernel's two shares so that the model gives both times: one with the data in cache, and
/// one with the data in memory.
void calibrate(Machine& machine, const KernelTiming& small, const KernelTiming& large);

}  // namespace voxphys::perf
