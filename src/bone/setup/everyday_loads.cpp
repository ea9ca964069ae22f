#include "bone/setup/everyday_loads.hpp"

#include <cmath>

#include "bone/elastic/load_history.hpp"

namespace voxphys::physics::bone {
namespace {

/// The values of the cells that adapt to their load, which soft fill and excluded labels do not.
Array<float> of_tissue(Array<float> values, const Array<std::uint8_t>& excluded) {
  if (excluded.empty()) return values;
  std::size_t kept = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (excluded[cell] == 0) values[kept++] = values[cell];
  }
  values.resize(kept);
  return values;
}

/// The inverse of of_tissue(), with 0 in the other cells.
Array<float> of_all_cells(Array<float> tissue, const Array<std::uint8_t>& excluded) {
  if (excluded.empty()) return tissue;
  Array<float> values(excluded.size(), 0);
  std::size_t next = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (excluded[cell] == 0) values[cell] = tissue[next++];
  }
  return values;
}

Array<std::uint8_t> excluded_cells(const ScanModel& scan, const Analysis& analysis) {
  if (!scan.recipe.excludes_cells()) return {};
  Array<std::uint8_t> excluded = scan.model.properties(analysis.grid()).excluded;
  if (analysis.ranks().reduced(1.0 * std::ranges::count(excluded, 0)) == 0) {
    throw InputError("`exclude_labels` leaves out every element");
  }
  return excluded;
}

void add_spread(EverydayLoads& result, const Array<float>& density, Communicator& ranks) {
  std::array<double, 3> sums{0, 0, 1.0 * density.size()};
  for (const double value : density) sums = {sums[0] + value, sums[1] + value * value, sums[2]};
  ranks.reduce(sums, Reduction::kSum);
  const double mean = result.mean_density = sums[0] / sums[2];
  result.density_deviation = std::sqrt(std::max(0.0, sums[1] / sums[2] - mean * mean));
}

}  // namespace

EverydayLoads find_everyday_loads(Analysis& analysis, const ScanModel& scan,
                                  const LoadHistoryOptions& options, const Accuracy& accuracy) {
  EverydayLoads found;
  const Array<std::uint8_t> excluded = excluded_cells(scan, analysis);
  std::vector<Array<float>> densities;
  for (const std::string& name : options.cases) {
    const HistoryCase& each = *std::ranges::find(kHistoryCases, name, &HistoryCase::name);
    const MechanicalTest test =
        mechanical_test(scan.model, {each.test, static_cast<int>(options.axis), each.direction});
    const double load = analysis.solve(test.load, accuracy).energy / test.end_motion;
    densities.push_back(of_tissue(analysis.field(kEnergyDensity, 1 / load), excluded));
    found.cases.push_back({name, is_rotation(each.test), 0});
  }
  const std::vector<double> weights =
      fit_load_history(densities, options.target_sed, analysis.ranks());
  Array<float> combined(densities.front().size(), 0);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    found.cases[i].load = std::sqrt(weights[i]);
    parallel_each(std::ssize(combined),
                  [&](auto cell) { combined[cell] += weights[i] * densities[i][cell]; });
  }
  add_spread(found, combined, analysis.ranks());
  found.density = of_all_cells(std::move(combined), excluded);
  return found;
}

}  // namespace voxphys::physics::bone
