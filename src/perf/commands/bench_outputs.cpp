#include "job/job_report.hpp"
#include "perf/commands/bench_result.hpp"
#include "perf/commands/roofline.hpp"
#include "perf/io/machine_file.hpp"

namespace voxphys::perf {
namespace {

void add_kernel_figures(Page& page, const DeviceBench& bench, std::string_view prefix) {
  page.add_heading(bench.machine.name);
  std::vector<Figure> figures;
  for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
    std::vector<RooflinePoint> points;
    for (const Trial& trial : bench.trials) {
      if (trial.task.precision != precision) continue;
      const RooflinePoint point = roofline_point(trial.task, trial.predicted, trial.gflops());
      if (!points.empty() && points.back().label == point.label) points.pop_back();
      points.push_back(point);
    }
    if (points.empty()) continue;
    figures.push_back(
        roofline_figure(fmt::format("{}roofline_{}.png", prefix, precision_name(precision)),
                        bench.machine, precision, points,
                        "Each kernel at its largest size, by the model's count of its traffic."));
  }
  Series rates{"", {}, {}, Series::kPoints};
  for (const Trial& trial : bench.trials) {
    rates.x.push_back(trial.gflops());
    rates.y.push_back(trial.predicted.gflops() / trial.gflops());
  }
  const Chart chart{.x_label = "Measured (Gflop/s)",
                    .y_label = "Predicted / measured",
                    .series = {rates},
                    .guides = {{Guide::kAtY, 1.25, "+25%"}, {Guide::kAtY, 0.75, "-25%"}},
                    .log_x = true};
  figures.push_back({fmt::format("{}model_error.png", prefix),
                     "Every trial. The model was calibrated at other sizes.",
                     [chart] { return draw_chart(chart); }});
  page.add_figures(figures);
  page.add_paragraph(fmt::format("The machine file, {}:", bench.file));
  page.add_code(machine_text(bench.machine));
}

std::vector<Figure> heat_figures(const std::vector<SquareRuns>& study) {
  const auto figure = [&](Cost cost, std::string file, std::string axis, std::string caption) {
    Chart chart{.x_label = "Nodes",
                .y_label = std::move(axis),
                .series = {},
                .guides = {},
                .log_y = true,
                .log_x = true};
    for (const SquareRuns& series : study) {
      const CostCurve curve = cost_curve(series, cost);
      chart.series.push_back({series.device, curve.nodes, curve.costs});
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

}  // namespace

Outputs bench_outputs(const std::vector<DeviceBench>& benches) {
  const auto files = [benches](JobRun& run) {
    if (run.folder() == nullptr) return;
    for (const DeviceBench& bench : benches) {
      run.folder()->write_text(bench.file, machine_text(bench.machine));
    }
  };
  const auto report = [benches](JobRun& run) {
    Page page =
        start_report("Benchmark", "What this machine can do, and how close the kernels come.", run);
    for (std::size_t i = 0; i < benches.size(); ++i) {
      add_kernel_figures(page, benches[i], i == 0 ? "" : fmt::format("device{}_", i));
    }
    write_report(page, run);
  };
  return {.fields = files, .report = report};
}

Outputs bench_outputs(const std::vector<SquareRuns>& study) {
  return {.report = [study](JobRun& run) {
    Page page =
        start_report("Benchmark", "One time step of heat in a steel square, on each device.", run);
    page.add_figures(heat_figures(study));
    write_report(page, run);
  }};
}

}  // namespace voxphys::perf
