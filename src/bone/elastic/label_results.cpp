#include "bone/elastic/label_results.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "engine/grid/morton.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

/// Regions with more values are a grey scan that was given by mistake.
constexpr std::size_t kMaxLabels = 4096;

std::vector<float> distinct(const Array<float>& labels, Communicator& ranks) {
  std::set<float> found;
  const auto add = [&](float label) {
    found.insert(label);
    if (std::isnan(label) || found.size() > kMaxLabels) {
      throw InputError("the regions must be at most {} labels", kMaxLabels);
    }
  };
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    if (cell == 0 || labels[cell] != labels[cell - 1]) add(labels[cell]);
  }
  const std::vector<std::vector<float>> outgoing(ranks.size(), {found.begin(), found.end()});
  for (const auto& theirs : ranks.all_to_all(outgoing)) std::ranges::for_each(theirs, add);
  return {found.begin(), found.end()};
}

/// Also counts the cells of each group.
std::vector<Spread> spreads(const Array<float>& values, const Array<std::uint16_t>& groups,
                            std::vector<double>& counts, Communicator& ranks) {
  std::vector<double> sums(3 * counts.size());
  std::vector<double> peaks(counts.size());
  for (std::size_t cell = 0; cell < values.size();) {
    const std::uint16_t group = groups[cell];
    std::array<double, 3> run{};
    float peak = 0;
    for (; cell < values.size() && groups[cell] == group; ++cell) {
      run = run + Vector3{1, values[cell], 1.0 * values[cell] * values[cell]};
      peak = std::max(peak, values[cell]);
    }
    for (int i = 0; i < 3; ++i) sums[3 * group + i] += run[i];
    peaks[group] = std::max<double>(peaks[group], peak);
  }
  ranks.reduce(sums, Reduction::kSum);
  ranks.reduce(peaks, Reduction::kMax);
  std::vector<Spread> result;
  for (std::size_t group = 0; group < counts.size(); ++group) {
    counts[group] = sums[3 * group];
    const double mean = sums[3 * group + 1] / counts[group];
    const double variance = sums[3 * group + 2] / counts[group] - mean * mean;
    result.push_back({mean, std::sqrt(std::max(variance, 0.0)), peaks[group]});
  }
  return result;
}

/// For each group, its work at the bottom and at the top. A node's is split among its cells.
std::vector<double> end_work(Analysis& analysis, const Array<std::uint16_t>& groups,
                             std::size_t count, const MechanicalTest& test, int axis) {
  const VoxelGrid& grid = analysis.grid();
  const Model& model = analysis.model();
  const Array<double> forces = analysis.nodal_forces();
  std::vector<double> work(2 * count);
  for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
    std::unordered_map<std::uint64_t, double> per_cell;
    const auto add_node = [&](std::size_t node, const Index3& position) {
      if (test.platens->end_of(position) == Platens::kNeither) return;
      Index3 top = position;
      Index3 bottom = position;
      top[axis] = model.box.high[axis];
      bottom[axis] = model.box.low[axis];
      const Vector3 motion = test.load.displacement(top) - test.load.displacement(bottom);
      per_cell[morton_key(position)] =
          dot(motion, {forces[3 * node], forces[3 * node + 1], forces[3 * node + 2]}) /
          model.bone.count_around(position);
    };
    grid.visit_nodes_if(tile, [](std::uint32_t /*slot*/) { return true; }, add_node);
    if (per_cell.empty()) continue;
    grid.visit_cells(tile, [&](std::uint32_t cell, const Index3& voxel) {
      for (int c = 0; c < 8; ++c) {
        const Index3 node{voxel[0] + (c & 1), voxel[1] + (c >> 1 & 1), voxel[2] + (c >> 2)};
        const Platens::End end = test.platens->end_of(node);
        if (end != Platens::kNeither) work[2 * groups[cell] + end] += per_cell[morton_key(node)];
      }
    });
  }
  analysis.ranks().reduce(work, Reduction::kSum);
  return work;
}

}  // namespace

std::vector<LabelResult> label_results(Analysis& analysis, const Array<float>& labels,
                                       double factor, const MechanicalTest* test, int axis) {
  Communicator& ranks = analysis.ranks();
  const std::vector<float> names = distinct(labels, ranks);
  Array<std::uint16_t> groups(labels.size());
  parallel_each(std::ssize(labels), [&](std::int64_t cell) {
    groups[cell] = std::ranges::lower_bound(names, labels[cell]) - names.begin();
  });
  std::vector<double> counts(names.size());
  const auto spreads_of = [&](std::uint32_t quantity) {
    return spreads(analysis.field(quantity, factor), groups, counts, ranks);
  };
  const std::array fields{spreads_of(kEnergyDensity), spreads_of(kVonMises),
                          spreads_of(kEffectiveStrain)};
  std::vector<LabelResult> results;
  results.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    results.push_back(
        {names[i], std::llround(counts[i]), fields[0][i], fields[1][i], fields[2][i]});
  }
  if (test == nullptr) return results;
  const std::vector<double> work = end_work(analysis, groups, names.size(), *test, axis);
  std::array<double, 2> totals{};
  for (std::size_t i = 0; i < work.size(); ++i) totals[i % 2] += work[i];
  for (std::size_t i = 0; i < names.size(); ++i) {
    // Adding 0 turns -0 into 0.
    results[i].load_shares = {work[2 * i] / totals[0] + 0.0, work[2 * i + 1] / totals[1] + 0.0};
  }
  return results;
}

}  // namespace voxphys::physics::bone
