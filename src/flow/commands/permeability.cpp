#include "flow/commands/permeability.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/grid/transport.hpp"
#include "flow/commands/scan_pores.hpp"
#include "flow/porous/pores.hpp"
#include "job/facts.hpp"
#include "job/field_files.hpp"
#include "job/job_report.hpp"
#include "report/slices.hpp"
#include "report/views.hpp"

namespace voxphys {
namespace {

std::string name_of(int axis) {
  return {"xyz"[axis]};
}

void validate(const PermeabilityOptions& options) {
  const SeepageSettings& settings = options.seepage;
  if (!options.pore) throw InputError("give --pore: the label that the pores have, such as 0");
  if (settings.tolerance < 1e-5 || settings.tolerance > 0.1) {
    throw InputError("--tolerance must lie between 1e-5 and 0.1, not at {}", settings.tolerance);
  }
  if (settings.max_steps < 1) throw InputError("--max-steps must be positive");
  if (const double time = settings.relaxation_time.value_or(1); time < 0.505 || time > 20) {
    throw InputError("--relaxation-time must lie between 0.505 and 20, not at {}", time);
  }
}

/// In mm.
double cubic_side(const Geometry& geometry) {
  const Vector3 sides = geometry.sides();
  const auto [least, most] = std::ranges::minmax(sides);
  if (most > 1.001 * least) {
    throw InputError("the flow needs cubic voxels, and these are {:g} mm. Give --resample {:g}",
                     fmt::join(sides, " x "), least);
  }
  return std::cbrt(sides[0] * sides[1] * sides[2]);
}

Workload workload_of(const Mask& pores, int axes, const JobRun& run) {
  const LatticeCost cost = lattice_cost(seepage_domain(pores, 0, false), run.ranks().size());
  const double steps = 10.0 * axes * static_cast<double>(std::ranges::max(pores.shape()));
  const double fields = run.gives_fields() || run.reports() ? 20.0 * pores.count() : 0;
  return {steps * cost.step_seconds, Precision::kSingle, cost.cpu_bytes + fields, cost.device_bytes,
          cost.host_bytes + fields};
}

void write_flow(const SeepageFields& flow, int axis, const FieldCells& cells,
                const PermeabilityOptions& options, JobRun& run) {
  std::vector<Field> fields;
  if (is_chosen(options.fields, "velocity")) {
    fields.push_back({"flow_" + name_of(axis) + "_velocity", Field::kVector,
                      [&](int component) { return flow.velocity[component]; }});
  }
  if (is_chosen(options.fields, "pressure")) {
    fields.push_back({"flow_" + name_of(axis) + "_pressure", Field::kScalar,
                      [&](int /*component*/) { return flow.pressure; }});
  }
  write_fields(fields, options.field_format, cells, run, "flow_" + name_of(axis));
}

Miniature speed_miniature(const SeepageFields& flow, const FieldCells& cells) {
  Array<float> speeds(flow.pressure.size());
  const auto& [u, v, w] = flow.velocity;
  parallel_each(std::ssize(speeds), [&](std::int64_t i) {
    speeds[i] = std::sqrt(u[i] * u[i] + v[i] * v[i] + w[i] * w[i]);
  });
  Communicator alone;
  const float high = select_value(speeds, (std::ssize(speeds) - 1) * 98 / 100, alone);
  Miniature miniature(cells.mask, {{}, cells.mask.shape()}, cells.geometry.sides(),
                      scale_up_to("Speed over the mean velocity", high));
  cells.write(speeds, &miniature);
  return miniature;
}

Figure history_figure(const PermeabilityResult& result) {
  Chart chart{.x_label = "Step", .y_label = "Permeability over its last value"};
  for (const AxisPermeability& along : result.axes) {
    if (!along.flow) continue;
    Series series{name_of(along.axis), along.flow->history_steps, along.flow->history};
    for (double& value : series.y) value /= along.flow->history.back();
    chart.series.push_back(std::move(series));
  }
  return {"convergence.png", "How the flow settled.", [chart] { return draw_chart(chart); }};
}

/// Each axis that has a flow, and its speeds.
using Speeds = std::vector<std::pair<int, Miniature>>;

void report(const PermeabilityResult& result, const Speeds& speeds, JobRun& run) {
  const Json json = result;
  Page page = start_report("Permeability",
                           result.periodic ? "Creeping flow through a box that repeats itself."
                                           : "Creeping flow between two ends, with sealed sides.",
                           json, {"permeability_m2", "porosity"}, run);
  std::vector<Figure> figures;
  for (const auto& each : speeds) {
    const std::string axis = name_of(each.first);
    figures.push_back({"speed_" + axis + ".png",
                       "The pores that carry the flow along " + axis + ", with half cut away.",
                       [&each] { return draw_view(each.second, 2, Part::kFarHalf); }});
  }
  if (!speeds.empty()) {
    figures.push_back(history_figure(result));
    page.add_figures(figures);
    page.add_heading("Slices of the flow along " + name_of(speeds.back().first));
    add_slices(page, speeds.back().second);
  }
  write_report(page, json, run);
}

}  // namespace

OptionList describe(PermeabilityOptions& options) {
  Option axis = option("axis", options.axis, "", "The direction of the flow");
  axis.choices = {"x", "y", "z", "all"};
  const Option fields =
      fields_option(options.fields, {"velocity", "pressure"}, "The fields to write for each axis");
  SeepageSettings& seepage = options.seepage;
  return OptionList{
             option("pore", options.pore, "LABEL",
                    "The pores' label. With --threshold, 1 lies above it and 0 does not"),
             axis,
             option("periodic", seepage.periodic, "",
                    "The box repeats itself, in place of sealed sides and a pressure drop"),
         } +
         describe(options.scan) +
         grouped("Solver",
                 {option("tolerance", seepage.tolerance, "ERROR",
                         "The relative error of the permeability"),
                  option("max_steps", seepage.max_steps, "N", "Give up after so many"),
                  option("relaxation_time", seepage.relaxation_time, "TAU",
                         "Changes only the number of steps; by default it suits the pores")}) +
         grouped("Fields", {fields, field_format_option(options.field_format)}) +
         describe(options.run);
}

PermeabilityResult permeability(const PermeabilityOptions& options, Session& session) {
  PermeabilityOptions given = options;
  JobRun run("permeability", describe(given), options.run, session);
  validate(options);
  const auto scan = open_scan(options.scan, run.monitor());
  const Geometry geometry = scan->info().geometry;
  run.add_notes(scan->info().notes);
  PermeabilityResult result{.periodic = options.seepage.periodic,
                            .voxel_size = cubic_side(geometry)};
  const auto [pores, specimen] =
      read_pores(*scan, options.scan, options.pore.value_or(0), run.monitor());
  if (result.periodic && pores.count() == geometry.voxels()) {
    throw InputError("the scan is all pores, so nothing holds a periodic flow back");
  }
  result.porosity = 1.0 * pores.count() / specimen;
  for (int axis = 0; axis < 3; ++axis) {
    if (options.axis == "all" || options.axis == name_of(axis)) result.axes.push_back({axis});
  }
  run.end_stage("read");
  Device& device = run.open_device(workload_of(pores, std::ssize(result.axes), run));
  Speeds speeds;
  for (AxisPermeability& along : result.axes) {
    const Mask open = percolating_pores(pores, along.axis, result.periodic);
    along.cells = open.count();
    along.open_porosity = 1.0 * along.cells / specimen;
    if (along.cells == 0) {
      run.add_notes({"No pores lead through the scan along " + name_of(along.axis) + "."});
      continue;
    }
    Seepage seepage(open, along.axis, options.seepage, device, run.ranks());
    run.end_stage("setup");
    const SeepageResult& flow = along.flow.emplace(seepage.settle(run.monitor()));
    for (int a = 0; a < 3; ++a) {
      along.permeability[a] =
          along.open_porosity * flow.mobility[a] * std::pow(1e-3 * result.voxel_size, 2);
    }
    run.end_stage("solve");
    if (!run.gives_fields() && !run.reports()) continue;
    const SeepageFields fields = seepage.fields(run.monitor());
    const FieldCells cells = packed_cells(open, geometry, run);
    write_flow(fields, along.axis, cells, options, run);
    if (run.reports() && run.ranks().is_root()) {
      speeds.emplace_back(along.axis, speed_miniature(fields, cells));
    }
  }
  if (run.reports() && run.ranks().is_root()) report(result, speeds, run);
  run.finish(result);
  return result;
}

void to_json(Json& json, const PermeabilityResult& result) {
  const auto by_axis = [&](const char* key, const auto& value_of) {
    for (const AxisPermeability& along : result.axes)
      json[key][name_of(along.axis)] = value_of(along);
  };
  by_axis("permeability_m2", [](const auto& along) { return along.permeability[along.axis]; });
  if (result.periodic && result.axes.size() == 3) {
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        json["permeability_tensor_m2"][row][column] = result.axes[column].permeability[row];
      }
    }
  }
  json["porosity"] = result.porosity;
  by_axis("open_porosity", [](const auto& along) { return along.open_porosity; });
  by_axis("tortuosity",
          [](const auto& along) { return along.flow ? Json(along.flow->tortuosity) : Json(); });
  json["conditions"] = result.periodic ? "periodic" : "sealed sides";
  json["voxel_size_mm"] = Vector3{result.voxel_size, result.voxel_size, result.voxel_size};
  by_axis("fluid_cells", [](const auto& along) { return along.cells; });
  by_axis("steps", [](const auto& along) { return along.flow ? along.flow->steps : 0; });
  by_axis("estimated_error",
          [](const auto& along) { return along.flow ? along.flow->estimated_error : 0; });
}

Command permeability_command() {
  return command_of<PermeabilityOptions>(
      permeability, "permeability",
      "Find the permeability, porosity and tortuosity of a scan's pores",
      "voxphys permeability cube.aim --pore 0 --out results");
}

}  // namespace voxphys
