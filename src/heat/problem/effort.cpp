#include "heat/problem/effort.hpp"

#include "engine/grid/voxel_grid.hpp"

namespace voxphys::physics::heat {
namespace {

/// Below this tolerance, and above this ratio of conductivities, rounding would show.
constexpr double kMinSingleTolerance = 1e-6;
constexpr double kMaxSingleContrast = 1e4;

// These were fitted to measured peaks of memory.
/// The slots of the nodes between tiles take about half a vector.
constexpr double kSlotVectors = 0.5;
constexpr double kCoarseVectors = 4;
constexpr double kGridBytesPerNode = 7;
constexpr double kGridBytesPerCoarseCell = 65;
/// A cell has its place, and with several materials also their index and a scale.
constexpr double kBytesPerUniformCell = 2;
constexpr double kBytesPerLabelledCell = 8;

/// The coarse levels of a solid body have a seventh of its cells, and those of a porous one grow
/// with its surface. The factors were fitted too.
double coarse_cells(double cells, double nodes) {
  return std::max(0.15 * cells, 0.4 * nodes - 0.27 * cells);
}

}  // namespace

Precision precision_for(const VoxelModel& model, Precision wanted, double tolerance) {
  const bool is_demanding =
      tolerance < kMinSingleTolerance || model.contrast() > kMaxSingleContrast;
  return is_demanding ? Precision::kDouble : wanted;
}

Device& open_device_for(const VoxelModel& model, const Effort& effort,
                        const Environment& environment) {
  const double share = 1.0 / environment.ranks.size();
  const double cells = share * model.body.count();
  const double nodes = share * count_nodes(model.body);
  const double coarse = effort.has_coarse_levels ? coarse_cells(cells, nodes) : 0;
  const double vectors = real_bytes(effort.precision) *
                         ((effort.vectors + kSlotVectors) * nodes + kCoarseVectors * coarse);
  const double per_cell = model.materials.size() > 1 ? kBytesPerLabelledCell : kBytesPerUniformCell;
  const double grid =
      kGridBytesPerNode * nodes + per_cell * cells + kGridBytesPerCoarseCell * coarse;
  const double host = effort.host_bytes_per_node * nodes;
  Device& device = environment.open_device({.precision = effort.precision,
                                            .cpu_seconds = effort.seconds_per_node * nodes,
                                            .cpu_bytes = vectors + grid + host,
                                            .device_bytes = vectors + grid,
                                            .host_bytes = grid + host});
  environment.end_stage("device");
  environment.monitor.step("setting up", 0);
  return device;
}

}  // namespace voxphys::physics::heat
