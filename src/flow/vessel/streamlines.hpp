#pragma once

#include "flow/vessel/vessel_lattice.hpp"

namespace voxphys {

struct Streamline {
  /// In mm.
  std::vector<Vector3> points;
  /// In m/s.
  std::vector<float> speeds;
};

/// Some from the inlet, and some from all over the fluid, which find what circles in a sac.
std::vector<Streamline> trace_streamlines(const Vessel& vessel, const CellNumbers& cells,
                                          const FlowField& field);

}  // namespace voxphys
