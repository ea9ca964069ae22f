#pragma once

#include "flow/lattice/lattice.hpp"
#include "job/device_choice.hpp"

namespace voxphys::physics::flow {

/// The cost of so many steps of a lattice, with `host_bytes` of memory beside it.
inline Workload workload_of(const LatticeCost& cost, double steps, double host_bytes) {
  return {.cpu_seconds = steps * cost.step_seconds,
          .precision = Precision::kSingle,
          .cpu_bytes = cost.cpu_bytes + host_bytes,
          .device_bytes = cost.device_bytes,
          .host_bytes = cost.host_bytes + host_bytes};
}

}  // namespace voxphys::physics::flow
