// The time of a whole bone or flow job, from that of its kernel.
#pragma once

#include "perf/prediction.hpp"

namespace voxphys {

/// Of the element product. Solid bone has one node for each element, and thin struts up to four.
ItemCost element_cost(double nodes_per_element, Precision precision);

/// Of a lattice step, whose populations and links take so many bytes for each cell. The
/// corners for each cell tell how much wall there is.
ItemCost cell_cost(double nodes_per_cell, double resident_bytes);

struct JobTime {
  /// Of one product or step on the finest level.
  Prediction kernel;
  /// All but the iterations: building the model, and finding its results.
  double fixed_seconds;
  /// Of conjugate gradients with a multigrid cycle, or of the lattice.
  double iteration_seconds;
};

JobTime predict_job(const KernelTask& task, const Machine& machine, Monitor& monitor);

}  // namespace voxphys
