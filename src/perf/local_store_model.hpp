// The model of Williams et al., "The Potential of the Cell Processor for Scientific Computing"
// (2006), for cores that move their data to and from local stores themselves.
#pragma once

#include "perf/prediction.hpp"

namespace voxphys::perf {

/// It covers the paper's kernels: GEMM, SpMV, the stencil and the FFTs. It leaves `flops` to the
/// caller.
Prediction predict_with_local_store(const KernelTask& task, const Machine& machine,
                                    Monitor& monitor);

}  // namespace voxphys::perf
