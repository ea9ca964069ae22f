// The time of a whole bone or flow job, from that of its kernel.
#pragma once

#include "perf/prediction.hpp"

namespace voxphys::perf {

/// The cost of the element product. Solid bone has one node for each element, and thin struts up to
/// four.
ItemCost element_cost(double nodes_per_element, Precision precision);

/// The cost of a lattice step, whose populations and links take so many bytes for each cell. The
/// corners for each cell tell how much wall there is.
ItemCost cell_cost(double nodes_per_cell, double resident_bytes);

struct Forecast {
  /// For a job, this is one product or step on the finest level.
  Prediction kernel;
  /// The time of the kernel's call, or of the whole job.
  double seconds;
  /// For a job, one iteration of conjugate gradients with its multigrid cycle, or one lattice step.
  double iteration_seconds = 0;
};

/// Predicts a job of so many iterations or steps for bone and flow, and else one call.
Forecast forecast(const KernelTask& task, std::int64_t iterations, const Machine& machine,
                  Monitor& monitor);

}  // namespace voxphys::perf
