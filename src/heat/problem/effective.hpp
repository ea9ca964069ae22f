// The effective conductivity of a scan's box or mask. Two opposite faces have Dirichlet conditions
// 1 K apart, and all other surfaces are insulated.
#pragma once

#include "heat/problem/environment.hpp"
#include "heat/problem/thermal_scan.hpp"
#include "heat/voxel/fields.hpp"

namespace voxphys::physics::heat {

struct EffectiveProblem {
  /// 0, 1 and 2 stand for x, y and z.
  std::vector<int> axes;
  std::optional<double> tolerance;
  std::int64_t max_iterations;
  Precision precision;
  /// It gets the solution for each axis along which the body joins the two faces.
  std::function<void(int axis, const NodalSolution&)> take_solution;
  /// The memory that it needs for that, over all axes.
  double taken_bytes_per_node;
};

/// Drops the pieces that cross the box along none of the axes, and all properties of the materials
/// but their conductivity. Then builds the scan's mesh, unless nothing is left, solves, and fills
/// in the result's numbers. All ranks call it.
void solve_effective(ThermalScan& scan, const EffectiveProblem& problem,
                     const Environment& environment, HeatResult& result);

}  // namespace voxphys::physics::heat
