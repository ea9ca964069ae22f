#pragma once

#include "flow/vessel/vessel_lattice.hpp"

namespace voxphys::physics::flow {

struct Streamline {
  /// In mm.
  std::vector<Vector3> points;
  /// In m/s.
  std::vector<float> speeds;
};

/// Seeds some lines at the inlet, and some all over the fluid, which find recirculation in a sac.
std::vector<Streamline> trace_streamlines(const Vessel& vessel, const CellNumbers& cells,
                                          const FlowField& field);

}  // namespace voxphys::physics::flow
