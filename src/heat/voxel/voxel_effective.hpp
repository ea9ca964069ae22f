// The effective conductivity of a scan's box, between two held faces with the others insulated.
#pragma once

#include "heat/voxel/voxel_solver.hpp"

namespace voxphys {

struct BoxCrossing {
  int axis;
  /// Whether any piece of the body joins the two faces.
  bool is_open = false;
  /// The pieces that do not, if there are any.
  std::shared_ptr<const Mask> idle = {};
};

/// Removes the pieces that cross the box along none of the axes.
std::vector<BoxCrossing> find_crossings(Mask& body, const std::vector<int>& axes);

/// The lower face at 1 and the upper at 0. Idle pieces are held too, or they would float.
std::vector<HeatBoundary> plates_of(const BoxCrossing& crossing);

/// In W/K, for a system with those boundaries.
double conductance_between_plates(VoxelSolver& solver, int axis);

}  // namespace voxphys
