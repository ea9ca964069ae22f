// What a solution on the nodes says of cells, materials and boundaries. All ranks make the same
// calls.
#pragma once

#include "heat/voxel/voxel_solver.hpp"

namespace voxphys {

/// `offset` plus the mean of each cell's corners.
Array<float> cell_means(const VoxelSystem& system, const Vector& nodal, double offset);
/// `offset` plus the greatest.
Array<float> cell_maxima(const VoxelSystem& system, const Vector& nodal, double offset);
/// The dose is exponential in the temperature, so a cell has the geometric mean of its corners'.
Array<float> cell_doses(const VoxelSystem& system, const Vector& doses);
/// -k dT/dx along an axis, in W/m^2.
Array<float> cell_fluxes(const VoxelSystem& system, int axis);

struct CellStatistics {
  double cells = 0;
  double sum = 0;
  double greatest = -HUGE_VAL;
  /// The cells that reach the threshold.
  double reaching = 0;
};

/// For each material, over all ranks.
std::vector<CellStatistics> by_material(const VoxelMesh& mesh, const Array<float>& values,
                                        double threshold = HUGE_VAL);

/// The heat in W that enters the body through each boundary, when the rises are those of `time`.
std::vector<double> boundary_flows(VoxelSolver& solver, double time);

/// Reads a few points of a vector without fetching the rest from the device.
class PointReader {
 public:
  PointReader(VoxelSystem& system, std::vector<PointWeights> points);

  /// Linear between the nodes or, for doses, `geometric`.
  std::vector<double> read(const Vector& nodal, bool geometric = false);

 private:
  VoxelSystem& system_;
  std::vector<PointWeights> points_;
  Array<std::uint32_t> nodes_;
  Buffer shared_nodes_, picked_;
};

}  // namespace voxphys
