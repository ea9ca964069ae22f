#include "perf/bench/heat_study.hpp"

#include <cmath>

#include "core/memory.hpp"
#include "heat/mesh/paper_square.hpp"
#include "job/device_choice.hpp"
#include "job/job_energy.hpp"
#include "perf/break_even.hpp"

namespace voxphys::perf {
namespace {

using physics::heat::solve_paper_square;
using physics::heat::SquareResult;

constexpr std::array<std::int64_t, 8> kPaperNodes{340,   1000,  3000,   10000,
                                                  30000, 90601, 250000, 750000};
/// A quick run stops after this many of those sizes.
constexpr std::size_t kQuickSizes = 4;
constexpr double kBytesPerNode = 700;
/// How long each solve repeats, in a quick run and otherwise.
constexpr double kQuickSeconds = 0.02;
constexpr double kRepeatSeconds = 0.5;

/// Sensors move a few times a second, so a short solve repeats. The time is the minimum, and the
/// energy is that time at the mean power.
void add_point(SquareRuns& series, std::int64_t side, double seconds, const HeatPower& power,
               Device& device, Monitor& monitor) {
  // A driver may compile its kernels again for each size.
  SquareResult square = solve_paper_square(side, device, monitor);
  const Communicator ranks;
  JobEnergy energy(power.host_watts, ranks);
  energy.add_device(device.info());
  const double joules_before = energy.use().joules;
  const Timer timer;
  double shortest = INFINITY;
  for (Timer call; std::isinf(shortest) || timer.seconds() < seconds;) {
    monitor.check();
    square = solve_paper_square(side, device, monitor);
    shortest = std::min(shortest, call.lap());
  }
  EnergyUse use = energy.use();
  const double watts = power.whole_watts.value_or((use.joules - joules_before) / timer.seconds());
  if (power.whole_watts) use = {.is_estimate = true, .sources = {power.whole_source}};
  series.points.push_back({square.nodes, square.iterations, square.temperature_at_5_mm, shortest,
                           watts > 0 ? std::optional(watts * shortest) : std::nullopt});
  series.energy_is_estimate |= use.is_estimate;
  series.energy_sources = use.sources;
}

}  // namespace

SquareRuns solve_squares(std::vector<std::int64_t> nodes, bool quick, const HeatPower& power,
                         Device& device, Monitor& monitor) {
  if (nodes.empty())
    nodes.assign(kPaperNodes.begin(),
                 quick ? kPaperNodes.begin() + kQuickSizes : kPaperNodes.end());
  require_memory(kBytesPerNode * nodes.back(), "The largest square", "Give a smaller `size`.");
  SquareRuns series{describe_device(device.info())};
  for (const std::int64_t& count : nodes) {
    monitor.step("heat", 1.0 * (&count - nodes.data()) / nodes.size());
    add_point(series, std::max<std::int64_t>(std::llround(std::sqrt(count)), 2),
              quick ? kQuickSeconds : kRepeatSeconds, power, device, monitor);
  }
  return series;
}

CostCurve cost_curve(const SquareRuns& series, Cost cost) {
  CostCurve curve;
  for (const SquareRun& point : series.points) {
    curve.nodes.push_back(point.nodes);
    curve.costs.push_back(cost == Cost::kTime ? point.seconds : point.joules.value_or(NAN));
  }
  return curve;
}

std::vector<Crossover> crossovers(const std::vector<SquareRuns>& study, Cost cost) {
  std::vector<Crossover> found;
  for (std::size_t i = 0; i < study.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      const CostCurve first = cost_curve(study[k], cost);
      const CostCurve second = cost_curve(study[i], cost);
      for (const auto& [nodes, first_wins] : break_evens(first.nodes, first.costs, second.costs)) {
        found.push_back(
            {nodes, study[first_wins ? k : i].device, study[first_wins ? i : k].device});
      }
    }
  }
  return found;
}

}  // namespace voxphys::perf
