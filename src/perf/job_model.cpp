#include "perf/job_model.hpp"

#include <algorithm>

namespace voxphys::perf {

ItemCost element_cost(double nodes_per_element, Precision precision) {
  // A node has three values in each of two vectors, of which one is written back, and its place.
  const double vector = 3 * real_bytes(precision) * nodes_per_element;
  const double topology = 2 + 4 * nodes_per_element;
  return {.flops = 200,
          .bytes = 3 * vector + topology,
          .resident_bytes = 2 * vector + topology,
          .effort = 0.6 + 0.4 * nodes_per_element,
          .nodes = nodes_per_element};
}

ItemCost cell_cost(double nodes_per_cell, double resident_bytes) {
  // Each of 19 populations is written where it was read. The operations are those of the central
  // moments in flow/lattice/collision.h. Walls add to them, until every block of cells has one.
  return {.flops = 245,
          .bytes = resident_bytes + 19 * sizeof(float),
          .resident_bytes = resident_bytes,
          .effort = std::min(1 + 3 * (nodes_per_cell - 1), 1.6),
          .nodes = nodes_per_cell};
}

Forecast forecast(const KernelTask& task, std::int64_t iterations, const Machine& machine,
                  Monitor& monitor) {
  const Prediction kernel = predict(task, machine, monitor);
  const double product = kernel.seconds();
  if (!is_solver(task.kernel)) return {kernel, product};
  if (task.kernel == KernelKind::kFlow) {
    // Voxelising, planning the lattice and writing its fields.
    constexpr double kSetupSteps = 120;
    return {kernel, kSetupSteps * product + iterations * product, product};
  }
  // An iteration has 8 products on the finest level. Vector work, transfers and the coarse levels
  // double that, and more on thin bone, whose levels shrink slowly. The K-cycle makes over a
  // thousand small calls, each of a few launches.
  const double products = 16 + 9 * (task.item.nodes - 1);
  const double calls = 4000 * machine.launch_ns / 1e9;
  // Reading, evaluating and writing one field add half to building the grids. Starting the solve
  // and checking its rounding cost two iterations.
  const double setup = machine.bone_setup_ns > 0
                           ? machine.bone_setup_ns / 1e9 * task.size / machine.cores
                           : 25 * product;
  const double iteration = products * product + calls;
  return {kernel, 1.5 * setup + 2 * iteration + iterations * iteration, iteration};
}

}  // namespace voxphys::perf
