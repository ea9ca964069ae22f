#include "flow/commands/flow_outputs.hpp"

#include "flow/commands/vessel_input.hpp"
#include "flow/io/colours.hpp"
#include "flow/vessel/streamlines.hpp"
#include "job/field_files.hpp"
#include "job/job_report.hpp"
#include "report/mesh_view.hpp"

namespace voxphys::physics::flow {
namespace {

/// More curves than this could not be told apart.
constexpr std::size_t kMaxCharted = 6;
/// A shear without a mean has this oscillatory shear index.
constexpr double kMaxOsi = 0.5;

/// Adds a view from the front and one from behind.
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

Picture draw_streamlines(const FlowSolution& solution, const FlowField& field) {
  const Vessel& vessel = solution.model.vessel;
  MeshView view;
  std::vector<float> speeds;
  for (Streamline& line : trace_streamlines(vessel, CellNumbers(vessel.fluid), field)) {
    speeds.insert(speeds.end(), line.speeds.begin(), line.speeds.end());
    view.lines.push_back({std::move(line.points), std::move(line.speeds)});
  }
  view.scale = robust_scale("Speed (m/s)", speeds);
  return draw_mesh(solution.wall, view);
}

Picture draw_history(const FlowResult& result, const std::string& label,
                     std::vector<double> OpeningResult::* values) {
  Chart chart{"Time (s)", label, {}};
  // The start says nothing of a pulse.
  const auto first =
      result.cycles > 0 ? std::ranges::lower_bound(result.times, 0) - result.times.begin() : 0;
  for (const OpeningResult& opening : result.openings) {
    if (chart.series.size() + 1 >= kMaxCharted && !opening.is_inlet) continue;
    chart.series.push_back(
        {fmt::format("{} {}", opening.is_inlet ? "inlet" : "outlet", opening.number),
         {result.times.begin() + first, result.times.end()},
         {(opening.*values).begin() + first, (opening.*values).end()}});
  }
  return draw_chart(chart);
}

/// The streamlines and the wall's load are those at the peak inflow.
void report_flow(const FlowSolution& solution, const FlowResult& result, JobRun& run) {
  Page page = start_report(
      "Flow",
      fmt::format("{} flow of {:.3g} mL/s. Outlets: {}.", result.period ? "Pulsatile" : "Steady",
                  solution.inflow.mean(), result.outlets),
      run);
  const Surface& wall = solution.wall;
  const auto shown = solution.peak_frame();
  const std::string when = result.period ? fmt::format(" at {:.3g} s", shown->stamp.time) : "";
  std::vector<Figure> figures{{"openings.png", "The openings. The inlet is red.",
                               [&] { return draw_openings(solution.model.vessel, true); }},
                              {"streamlines.png", "Streamlines" + when + ".",
                               [&] { return draw_streamlines(solution, shown->field); }}};
  if (const auto& [tawss, osi] = solution.indices; !tawss.empty()) {
    add_wall_views(figures, wall, "tawss",
                   "The mean size of the wall shear stress over the last cycle.",
                   robust_scale("TAWSS (Pa)", tawss), tawss);
    add_wall_views(figures, wall, "osi", "The oscillatory shear index.",
                   {.name = "OSI", .high = kMaxOsi}, osi);
  }
  const std::vector<float> wss = sizes_of(shown->wall.shear);
  add_wall_views(figures, wall, "wss", "Wall shear stress" + when + ".",
                 robust_scale("WSS (Pa)", wss), wss);
  if (result.times.size() > 1) {
    figures.push_back({"flows.png", "The flow out of each opening. openings.csv has all.", [&] {
                         return draw_history(result, "Outward flow (mL/s)", &OpeningResult::flows);
                       }});
    figures.push_back({"pressures.png", "The pressure at each opening.", [&] {
                         return draw_history(result, "Pressure (Pa)", &OpeningResult::pressures);
                       }});
  }
  page.add_figures(figures);
  write_report(page, run);
  run.end_stage("report");
}

/// Gives the last state's cells as dense volumes, and its wall as tables.
void put_in_memory(const FlowSolution& solution, const ChosenFields& chosen, Fields& memory,
                   JobRun& run) {
  const Vessel& vessel = solution.model.vessel;
  const FlowFrame& frame = *solution.last;
  std::vector<Field> fields;
  if (chosen.velocity) {
    fields.push_back(
        {"velocity", Field::kVector, [&](int axis) { return frame.field.velocity_along(axis); }});
  }
  if (chosen.pressure) {
    fields.push_back(
        {"pressure", Field::kScalar, [&](int /*component*/) { return frame.field.pressure; }});
  }
  keep_fields(fields, packed_cells(vessel.fluid, vessel.grid, run), memory);
  if (!chosen.wall) return;
  const auto add = [&]<class T>(const char* name, int columns, const T* values, std::size_t rows) {
    if (rows == 0) return;
    memory.tables.push_back({name, columns, Array<T>(values, values + columns * rows)});
  };
  const Surface& wall = solution.wall;
  const auto& [tawss, osi] = solution.indices;
  add("wall_points", 3, reinterpret_cast<const double*>(wall.points.data()), wall.points.size());
  add("wall_triangles", 3, reinterpret_cast<const std::int32_t*>(wall.triangles.data()),
      wall.triangles.size());
  add("wall_pressure", 1, frame.wall.pressure.data(), wall.points.size());
  add("wss", 3, frame.wall.shear.data(), wall.points.size());
  add("tawss", 1, tawss.data(), tawss.size());
  add("osi", 1, osi.data(), osi.size());
}

}  // namespace

void note_lost_frames(std::int64_t lost, JobRun& run) {
  if (lost > 0) run.add_notes({fmt::format("Frames that the checkpoint has lost: {}.", lost)});
}

Outputs flow_outputs(const std::shared_ptr<const FlowSolution>& solution, const FlowResult& result,
                     const ChosenFields& chosen) {
  const auto numbers = std::make_shared<const FlowResult>(result);
  const auto fields = [solution, numbers, chosen](JobRun& run) {
    if (!run.ranks().is_root()) return;
    if (Fields* memory = run.memory()) put_in_memory(*solution, chosen, *memory, run);
    if (OutputFolder* folder = run.folder()) {
      write_opening_table(*numbers, *folder);
      note_lost_frames(write_for_paraview(*solution, chosen, *folder, run.monitor()), run);
    }
    run.end_stage("write");
  };
  const auto report = [solution, numbers](JobRun& run) {
    if (run.ranks().is_root()) report_flow(*solution, *numbers, run);
  };
  return {.fields = fields, .report = report};
}

}  // namespace voxphys::physics::flow
