#include "bone/setup/solution.hpp"

#include <cmath>
#include <numeric>

#include "bone/elastic/label_results.hpp"
#include "bone/model/end_caps.hpp"
#include "bone/model/partial_ends.hpp"
#include "bone/setup/presets.hpp"
#include "engine/grid/transport.hpp"

namespace voxphys::physics::bone {
namespace {

/// In mm2. End caps may stand out of a mask, so its empty slices do not count.
double section_of(const ScanModel& scan, int axis) {
  const Box& box = scan.model.box;
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  const double face = scan.model.voxel_size[a] * scan.model.voxel_size[b];
  if (!scan.mask) return face * box.extent(a) * box.extent(b);
  std::vector<double> areas = slice_areas(*scan.mask, box, axis);
  std::erase(areas, 0.0);
  return face * std::reduce(areas.begin(), areas.end()) / areas.size();
}

/// `energy` is u'Ku at an amplitude of 1. Its error is of second order, unlike that of a reaction.
Response response_of(double energy, const Loading& loading, const LoadingOptions& options,
                     const ScanModel& scan) {
  const double motion = loading.mechanics.end_motion;
  Response response{.stiffness = energy / (motion * motion), .amplitude = loading.amplitude};
  if (const auto given = options.force ? options.force : options.moment) {
    response.amplitude = *given / (response.stiffness * motion);
  }
  response.load = response.stiffness * motion * std::abs(response.amplitude);
  const double height = scan.model.voxel_size[loading.axis] * scan.model.box.extent(loading.axis);
  response.section = section_of(scan, loading.axis);
  response.apparent_modulus = energy / (response.section * height);
  return response;
}

void add_supports(Solution& solution, Analysis& analysis, const Loading& loading) {
  if (!loading.supports.empty()) {
    const auto forces = reactions(analysis, loading.mechanics.load, loading.supports);
    for (std::size_t i = 0; i < forces.size(); ++i) {
      solution.supports.push_back({loading.supports[i].text, forces[i]});
    }
  }
  if (!loading.loads.empty()) {
    const auto displacements = deflections(analysis, loading.loads);
    for (std::size_t i = 0; i < displacements.size(); ++i) {
      solution.loads.push_back({loading.loads[i].text, displacements[i]});
    }
  }
}

/// Gives the solution its failure load: Pistoia's or, in compression, the one of a preset.
void add_strength(Solution& solution, double pistoia_factor, const ScanModel& scan) {
  solution.failure_factor = solution.pistoia_factor = pistoia_factor;
  if (!solution.response) return;
  Response& response = *solution.response;
  response.failure_load = pistoia_factor * response.load;
  const auto& preset = scan.record.preset;
  const auto strain = preset ? find_preset(preset->name).crawford_strain : std::nullopt;
  constexpr std::array kCompressions{Test::kFreeTop, Test::kAxial, Test::kUniaxial,
                                     Test::kConfined};
  if (!strain || response.amplitude < 0 || std::ranges::count(kCompressions, solution.test) == 0)
    return;
  const double height =
      scan.recipe.caps->seat_slices * scan.model.voxel_size[static_cast<int>(solution.axis)];
  response.pistoia_load =
      std::exchange(response.failure_load, *strain * response.stiffness * height);
  solution.failure_factor = response.failure_load / response.load;
}

}  // namespace

Solution solution_of(Analysis& analysis, const Convergence& convergence, const ScanModel& scan,
                     const Loading& loading, const BoneOptions& options, Monitor& monitor) {
  Solution solution{.test = loading.test,
                    .axis = static_cast<Axis>(loading.axis),
                    .specimen = record_of(loading.specimen, scan.model),
                    .volume_fraction = scan.volume_fraction,
                    .threshold = scan.threshold,
                    .history = convergence.history,
                    .precision = analysis.precision(),
                    .model = scan.record};
  if (loading.mechanics.end_motion != 0) {
    solution.response = response_of(convergence.energy, loading, options.loading, scan);
  }
  const double factor = load_factor(solution);
  solution.strain_energy = convergence.energy * factor * factor / 2;
  const double strain = std::abs(factor) * analysis.strain_exceeded_by(options.critical_volume);
  add_strength(solution, options.critical_strain / strain, scan);
  add_supports(solution, analysis, loading);
  if (scan.regions) {
    const bool has_ends = loading.mechanics.platens && loading.test != Test::kSymmetricShear;
    solution.labels = label_results(analysis, read_cells(analysis.grid(), *scan.regions, monitor),
                                    factor, has_ends ? &loading.mechanics : nullptr, loading.axis);
  }
  return solution;
}

}  // namespace voxphys::physics::bone
