// The benchmark of Bzowski and Rauch (2015): a steel square
// of 0.1 m at 20 C, whose bottom edge is held at 100 C for one increment of 1 s.
#pragma once

#include "device/device.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::physics::heat {

struct SquareResult {
  std::int64_t nodes;
  int iterations;
  /// It is taken above the heated edge, and tends to 40.570 C as the mesh is refined.
  double temperature_at_5_mm;
};

/// Meshes the square with quadrilaterals, assembles it with consistent capacity, and solves it. The
/// device needs double precision.
SquareResult solve_paper_square(std::int64_t nodes_per_side, Device& device, Monitor& monitor);

}  // namespace voxphys::physics::heat
