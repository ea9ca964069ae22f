// The fluid that the lattice step is timed on.
#pragma once

#include "flow/lattice/lattice.hpp"

namespace voxphys::perf {

/// The domain has interpolated walls, and is periodic along x.
inline physics::flow::FlowDomain benchmark_domain(const Mask& fluid) {
  using namespace physics::flow;
  return {fluid, {Faces::kPeriodic}, {}, [](const Index3& /*cell*/, int direction) {
            return Crossing{1.0 * direction / kDirections};
          }};
}

}  // namespace voxphys::perf
