#include "bone/elastic/supports.hpp"

namespace voxphys::physics::bone {
namespace {

/// Calls `visit(node, position)` for each node of the grid, on the rank that counts it.
template <class Visitor>
void visit_nodes(const VoxelGrid& grid, const Visitor& visit) {
  for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
    grid.visit_owned_nodes(tile, visit);
  }
}

void reduce(std::vector<Vector3>& sums, Communicator& ranks) {
  for (Vector3& sum : sums) ranks.reduce(sum, Reduction::kSum);
}

}  // namespace

SupportIndex::SupportIndex(std::vector<Support> supports) : supports_(std::move(supports)) {
  for (std::uint32_t number = 0; number < supports_.size(); ++number) {
    const auto& [low, high] = supports_[number].nodes->bounds();
    by_slice_.resize(std::max<std::size_t>(by_slice_.size(), high[2] + 1));
    for (std::int64_t z = low[2]; z <= high[2]; ++z) by_slice_[z].push_back(number);
  }
}

std::vector<Vector3> reactions(Analysis& analysis, const LoadCase& load,
                               const std::vector<Support>& supports) {
  const Array<double> forces = analysis.nodal_forces();
  const SupportIndex index(supports);
  std::vector<Vector3> sums(supports.size());
  visit_nodes(analysis.grid(), [&](std::size_t node, const Index3& position) {
    std::array<int, 3> holders{};
    index.visit_at(position, [&](std::uint32_t /*number*/, const Support& support) {
      for (int axis = 0; axis < 3; ++axis) holders[axis] += support.values[axis] ? 1 : 0;
    });
    index.visit_at(position, [&](std::uint32_t number, const Support& support) {
      const Vector3 applied = load.force ? load.force(position) : Vector3{};
      for (int axis = 0; axis < 3; ++axis) {
        if (!support.values[axis]) continue;
        sums[number][axis] += (forces[3 * node + axis] - applied[axis]) / holders[axis];
      }
    });
  });
  reduce(sums, analysis.ranks());
  return sums;
}

std::vector<Vector3> deflections(Analysis& analysis, const std::vector<Support>& loads) {
  const Array<double> displacements = analysis.nodal_displacements();
  const SupportIndex index(loads);
  std::vector<Vector3> sums(loads.size());
  visit_nodes(analysis.grid(), [&](std::size_t node, const Index3& position) {
    index.visit_at(position, [&](std::uint32_t number, const Support& load) {
      const double share = load.nodes->share(position);
      for (int axis = 0; axis < 3; ++axis) {
        sums[number][axis] += share * displacements[3 * node + axis];
      }
    });
  });
  reduce(sums, analysis.ranks());
  return sums;
}

}  // namespace voxphys::physics::bone
