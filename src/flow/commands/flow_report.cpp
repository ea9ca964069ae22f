// A flow's result as JSON, and as a page.
#include "flow/commands/flow_report.hpp"

#include <nlohmann/json.hpp>

#include "flow/commands/flow_vessel.hpp"
#include "flow/vessel/streamlines.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "report/mesh_view.hpp"

namespace voxphys {
namespace {

/// More curves than this could not be told apart.
constexpr std::size_t kMostCharted = 6;

Json opening_json(const OpeningResult& opening, const FlowResult& result) {
  Json json{{"number", opening.number},
            {"role", opening.is_inlet ? "inlet" : "outlet"},
            {"flow_ml_per_s", opening.flow_ml_per_s},
            {"pressure_Pa", opening.pressure_pa}};
  if (result.cycles > 0) {
    const auto at = [&](std::int64_t cycle) {
      return opening.pressures.begin() +
             (std::ranges::lower_bound(result.times, cycle * *result.period) -
              result.times.begin());
    };
    const auto [low, high] = std::minmax_element(at(result.cycles - 1), at(result.cycles));
    json["lowest_pressure_Pa"] = *low;
    json["highest_pressure_Pa"] = *high;
  }
  json["radius_mm"] = opening.radius_mm;
  json["centre_mm"] = opening.centre_mm;
  return json;
}

/// A few extreme points do not set the scale.
double high_value(std::vector<float> values) {
  if (values.empty()) return 0;
  const auto place = values.begin() + std::ssize(values) * 98 / 100;
  std::ranges::nth_element(values, place);
  return *place;
}

/// From the front and from behind.
void add_wall_views(std::vector<Figure>& figures, const Surface& wall, const std::string& file,
                    const std::string& caption, const ColourScale& scale,
                    std::vector<float> values) {
  for (const bool from_behind : {false, true}) {
    figures.push_back({file + (from_behind ? "_back.png" : ".png"),
                       from_behind ? "The same from behind." : caption, [=, &wall] {
                         return draw_mesh(
                             wall, {.values = values, .scale = scale, .from_behind = from_behind});
                       }});
  }
}

Picture draw_streamlines(BloodFlow& flow, const FlowField& field) {
  MeshView view;
  std::vector<float> speeds;
  for (Streamline& line : trace_streamlines(flow.vessel(), flow.lattice().cells(), field)) {
    speeds.insert(speeds.end(), line.speeds.begin(), line.speeds.end());
    view.lines.push_back({std::move(line.points), std::move(line.speeds)});
  }
  view.scale = scale_up_to("Speed (m/s)", high_value(speeds));
  return draw_mesh(flow.gauge().wall(), view);
}

Picture draw_history(const FlowResult& result, const std::string& label,
                     std::vector<double> OpeningResult::* values) {
  Chart chart{"Time (s)", label, {}};
  // The start says nothing of a pulse.
  const auto first =
      result.cycles > 0 ? std::ranges::lower_bound(result.times, 0) - result.times.begin() : 0;
  for (const OpeningResult& opening : result.openings) {
    if (chart.series.size() + 1 >= kMostCharted && !opening.is_inlet) continue;
    chart.series.push_back(
        {fmt::format("{} {}", opening.is_inlet ? "inlet" : "outlet", opening.number),
         {result.times.begin() + first, result.times.end()},
         {(opening.*values).begin() + first, (opening.*values).end()}});
  }
  return draw_chart(chart);
}

}  // namespace

void to_json(Json& json, const FlowResult& result) {
  const auto add_spread = [&](const std::string& name, const std::optional<WallSpread>& spread) {
    if (!spread) return;
    json["mean_" + name] = spread->mean;
    json["max_" + name] = spread->max;
  };
  json["converged"] = result.converged;
  add_spread("tawss_Pa", result.tawss);
  add_spread("osi", result.osi);
  add_spread("wss_Pa", result.wss);
  json["peak_speed_m_per_s"] = result.peak_speed;
  json["outlets"] = result.outlets;
  for (const OpeningResult& opening : result.openings) {
    json["openings"].push_back(opening_json(opening, result));
    json["history"]["flow_ml_per_s"].push_back(opening.flows);
    json["history"]["pressure_Pa"].push_back(opening.pressures);
  }
  json["history"]["time_s"] = result.times;
  json["flow_imbalance"] = result.imbalance;
  json["estimated_error"] = result.estimated_error ? Json(*result.estimated_error) : Json();
  json["reynolds_number"] = result.inlet.mean_reynolds;
  if (result.period) {
    json["peak_reynolds_number"] = result.inlet.peak_reynolds;
    json["womersley_number"] = result.inlet.womersley;
    json["period_s"] = *result.period;
    json["cycles"] = result.cycles;
  }
  json["fluid_cells"] = result.fluid_cells;
  json["cell_size_mm"] = result.units.mm;
  json["time_step_s"] = result.units.seconds;
  json["steps"] = result.steps;
  if (result.resumed_steps > 0) json["resumed_steps"] = result.resumed_steps;
  json["mflups"] = result.mflups;
}

void write_flow_report(const FlowResult& result, BloodFlow& flow, const FlowFrame& shown,
                       JobRun& run) {
  const Json json = result;
  Page page = start_report(
      "Flow",
      fmt::format("{} flow of {:.3g} mL/s. Outlets: {}.", result.period ? "Pulsatile" : "Steady",
                  flow.flow().inflow.mean(), result.outlets),
      json,
      result.tawss ? std::vector<std::string>{"mean_tawss_Pa", "max_tawss_Pa", "mean_osi",
                                              "peak_speed_m_per_s"}
                   : std::vector<std::string>{"mean_wss_Pa", "max_wss_Pa", "peak_speed_m_per_s"},
      run);
  const Surface& wall = flow.gauge().wall();
  const std::string when = result.period ? fmt::format(" at {:.3g} s", shown.time) : "";
  std::vector<Figure> figures{{"openings.png", "The openings. The inlet is red.",
                               [&] { return draw_openings(flow.vessel(), true); }},
                              {"streamlines.png", "Streamlines" + when + ".",
                               [&] { return draw_streamlines(flow, shown.field); }}};
  if (const auto [tawss, osi] = shear_indices(flow.history().shear); !tawss.empty()) {
    add_wall_views(figures, wall, "tawss",
                   "The mean size of the wall shear stress over the last cycle.",
                   scale_up_to("TAWSS (Pa)", high_value(tawss)), tawss);
    add_wall_views(figures, wall, "osi", "The oscillatory shear index.", {"OSI", 0, 0.5}, osi);
  }
  const std::vector<float> wss = sizes_of(shown.wall.shear);
  add_wall_views(figures, wall, "wss", "Wall shear stress" + when + ".",
                 scale_up_to("WSS (Pa)", high_value(wss)), wss);
  if (result.times.size() > 1) {
    figures.push_back({"flows.png", "The flow out of each opening. openings.csv has all.", [&] {
                         return draw_history(result, "Outward flow (mL/s)", &OpeningResult::flows);
                       }});
    figures.push_back({"pressures.png", "The pressure at each opening.", [&] {
                         return draw_history(result, "Pressure (Pa)", &OpeningResult::pressures);
                       }});
  }
  page.add_figures(figures);
  write_report(page, json, run);
  run.end_stage("report");
}

}  // namespace voxphys
