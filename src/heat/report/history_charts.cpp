#include "heat/report/history_charts.hpp"

#include "report/chart.hpp"

namespace voxphys::physics::heat {

void add_history_charts(Page& page, const HeatHistory& history) {
  // More curves than this could not be told apart.
  constexpr std::size_t kMaxChartedProbes = 6;
  if (!history.is_transient()) return;
  Chart extremes{.x_label = history.has_units ? "Time (s)" : "Time",
                 .y_label = history.has_units ? "Temperature (C)" : "Temperature",
                 .series = {}};
  Chart probes = extremes;
  extremes.series = {{"highest", history.times, history.max_temperatures},
                     {"lowest", history.times, history.min_temperatures}};
  std::vector<Figure> figures{{"history.png", "The highest and lowest temperature in the model.",
                               [&] { return draw_chart(extremes); }}};
  for (const HeatProbe& probe : history.probes) {
    if (probes.series.size() == kMaxChartedProbes) break;
    probes.series.push_back({probe.name, history.times, probe.temperatures});
  }
  if (!probes.series.empty()) {
    figures.push_back({"probes.png",
                       probes.series.size() == history.probes.size()
                           ? "The temperature at each probe."
                           : "The temperature at the first probes. history.csv has all.",
                       [&] { return draw_chart(probes); }});
  }
  page.add_heading("History");
  page.add_figures(figures);
}

}  // namespace voxphys::physics::heat
