#include "perf/commands/bench_heat.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/memory.hpp"
#include "heat/mesh/paper_square.hpp"
#include "job/job_energy.hpp"
#include "perf/break_even.hpp"
#include "report/chart.hpp"

namespace voxphys {
namespace {

using physics::heat::solve_paper_square;
using physics::heat::SquareResult;

constexpr std::array<std::int64_t, 8> kPaperNodes{340,   1000,  3000,   10000,
                                                  30000, 90601, 250000, 750000};
constexpr double kBytesPerNode = 700;

enum class Cost { kTime, kEnergy };

/// A missing energy is not a number.
Series series_of(const SquareRuns& series, Cost cost) {
  Series line{series.device, {}, {}};
  for (const SquareRun& point : series.points) {
    line.x.push_back(point.nodes);
    line.y.push_back(cost == Cost::kTime ? point.seconds : point.joules.value_or(NAN));
  }
  return line;
}

struct Crossover {
  double nodes;
  std::string below, above;
};

std::vector<Crossover> crossovers(const std::vector<SquareRuns>& study, Cost cost) {
  std::vector<Crossover> found;
  for (std::size_t i = 0; i < study.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      const std::array pair{series_of(study[k], cost), series_of(study[i], cost)};
      for (const auto& [nodes, first_wins] : break_evens(pair[0].x, pair[0].y, pair[1].y)) {
        found.push_back({nodes, pair[first_wins ? 0 : 1].name, pair[first_wins ? 1 : 0].name});
      }
    }
  }
  return found;
}

/// Sensors move a few times a second, so a short solve repeats. The time is the least, and the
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
  double least = INFINITY;
  for (Timer call; std::isinf(least) || timer.seconds() < seconds;) {
    monitor.check();
    square = solve_paper_square(side, device, monitor);
    least = std::min(least, call.lap());
  }
  EnergyUse use = energy.use();
  const double watts = power.whole_watts.value_or((use.joules - joules_before) / timer.seconds());
  if (power.whole_watts) use = {0, true, {"--device-watts"}};
  series.points.push_back({square.nodes, square.iterations, square.temperature_at_5_mm, least,
                           watts > 0 ? std::optional(watts * least) : std::nullopt});
  series.energy_is_estimate |= use.is_estimate;
  series.energy_sources = use.sources;
}

}  // namespace

SquareRuns solve_squares(std::vector<std::int64_t> nodes, bool quick, const HeatPower& power,
                         Device& device, Monitor& monitor) {
  if (nodes.empty()) nodes.assign(kPaperNodes.begin(), kPaperNodes.end() - (quick ? 4 : 0));
  require_memory(kBytesPerNode * nodes.back(), "The largest square", "Give a smaller --size.");
  SquareRuns series{describe_device(device.info())};
  for (const std::int64_t& count : nodes) {
    monitor.step("heat", 1.0 * (&count - nodes.data()) / nodes.size());
    add_point(series, std::max<std::int64_t>(std::llround(std::sqrt(count)), 2), quick ? 0.02 : 0.5,
              power, device, monitor);
  }
  return series;
}

void add_heat_study(Json& json, const std::vector<SquareRuns>& study) {
  for (const SquareRuns& series : study) {
    for (const SquareRun& point : series.points) {
      json["runs"].push_back({{"device", series.device},
                              {"nodes", point.nodes},
                              {"time_s", point.seconds},
                              {"energy_J", point.joules ? Json(*point.joules) : Json()},
                              {"iterations", point.iterations},
                              {"temperature_at_5_mm_C", point.temperature_at_5_mm}});
    }
  }
  json["energy_meters"] = Json::array();
  for (const SquareRuns& series : study) {
    if (series.energy_sources.empty()) continue;
    json["energy_meters"].push_back({{"device", series.device},
                                     {"is_estimate", series.energy_is_estimate},
                                     {"sources", series.energy_sources}});
  }
  json["break_even"] = Json::array();
  for (const Cost cost : {Cost::kTime, Cost::kEnergy}) {
    for (const auto& [nodes, below, above] : crossovers(study, cost)) {
      json["break_even"].push_back({{"cost", cost == Cost::kTime ? "time" : "energy"},
                                    {"nodes", std::llround(nodes)},
                                    {"better_below", below},
                                    {"better_above", above}});
    }
  }
}

std::vector<Figure> heat_figures(const std::vector<SquareRuns>& study) {
  const auto figure = [&](Cost cost, std::string file, std::string axis, std::string caption) {
    Chart chart{"Nodes", std::move(axis), {}, {}, true, true};
    for (const SquareRuns& series : study) {
      chart.series.push_back(series_of(series, cost));
      // Drivers give long names.
      std::string& name = chart.series.back().name;
      if (name.size() > 36) name = fmt::format("{:.32}...)", name);
    }
    for (const Crossover& each : crossovers(study, cost)) {
      chart.guides.push_back({Guide::kAtX, each.nodes, fmt::format("even at {:.0f}", each.nodes)});
    }
    return Figure{std::move(file), std::move(caption), [chart] { return draw_chart(chart); }};
  };
  std::vector<Figure> figures{
      figure(Cost::kTime, "heat_time.png", "Time (s)", "The time to mesh, assemble and solve.")};
  if (std::ranges::any_of(study, [](const auto& each) { return !each.energy_sources.empty(); })) {
    const bool is_estimate = std::ranges::any_of(study, &SquareRuns::energy_is_estimate);
    figures.push_back(figure(Cost::kEnergy, "heat_energy.png",
                             is_estimate ? "Estimated energy (J)" : "Energy (J)",
                             is_estimate ? "The energy, estimated from the watts that were given."
                                         : "The energy, from the sensors."));
  }
  return figures;
}

}  // namespace voxphys
