#include "perf/commands/bench.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "perf/commands/roofline.hpp"
#include "perf/io/machine_file.hpp"

namespace voxphys {
namespace {

DeviceInfo processor(const std::optional<std::string>& instruction_set) {
  std::vector<std::string> names;
  for (const DeviceInfo& device : list_devices(Backend::kCpu)) {
    if (device.name == instruction_set.value_or(device.name)) return device;
    names.push_back(device.name);
  }
  throw ResourceError("this processor has {}, and no {}", fmt::join(names, ", "), *instruction_set);
}

/// With `auto`, the CPU and each GPU, or for the heat study every device. Cards of one name are
/// alike, so the first stands for all.
std::vector<DeviceInfo> devices_for(const BenchOptions& options) {
  const DeviceChoice choice = options.run.device;
  const bool is_auto = choice == DeviceChoice::kAuto;
  std::vector<DeviceInfo> devices;
  if (is_auto || choice == DeviceChoice::kCpu) devices = {processor(options.instruction_set)};
  for (const auto& [backend, named] : {std::pair{Backend::kCuda, DeviceChoice::kCuda},
                                       std::pair{Backend::kOpenCl, DeviceChoice::kOpenCl}}) {
    if (!is_auto && choice != named) continue;
    try {
      for (const DeviceInfo& device : list_devices(backend)) {
        const bool is_new = std::ranges::count(devices, device.name, &DeviceInfo::name) == 0;
        if (is_new && (device.is_gpu || !is_auto || options.kernel == "heat")) {
          devices.push_back(device);
        }
      }
    } catch (const ResourceError& error) {
      if (is_auto) continue;
      throw ResourceError("there is no {} device: {}", backend_name(backend), error.what());
    }
  }
  return devices;
}

BenchPlan plan_of(const BenchOptions& options) {
  BenchPlan plan{.task = options.task, .quick = options.quick};
  const bool is_heat = options.kernel == "heat";
  if (!is_heat && options.kernel != "all") plan.kernel = kernel_named(options.kernel.value());
  check_task_options(plan.task, plan.kernel);
  if (plan.kernel == KernelKind::kFlow && plan.task.steps) {
    throw InputError("bench times one step of flow, so it takes no --steps");
  }
  if (is_heat && plan.task.precision == "single") throw InputError("heat runs in double precision");
  if (!is_heat && !options.device_watts.empty()) throw InputError("--device-watts is for heat");
  if (!options.size.empty() && (options.kernel == "all" || plan.task.matrix || plan.task.scan)) {
    throw InputError("--size needs a kernel, and neither --matrix nor --scan");
  }
  for (const double size : options.size) {
    plan.sizes.push_back(checked_size(size, plan.kernel.value_or(KernelKind::kEllpack)));
  }
  std::ranges::sort(plan.sizes);
  return plan;
}

/// Unless the user named it, a device that fails leaves a note.
void on_each_device(const BenchOptions& options, std::vector<DeviceInfo> devices, JobRun& run,
                    const std::function<void(Device&, std::size_t)>& work) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    run.monitor().note(fmt::format("Measuring {}.", describe_device(devices[i])));
    try {
      work(*open_device(devices[i]), i);
    } catch (const ResourceError& error) {
      if (devices[i].backend == Backend::kCpu || options.run.device != DeviceChoice::kAuto) throw;
      run.add_notes({fmt::format("{} is left out: {}.", devices[i].name, error.what())});
    }
    run.end_stage(backend_name(devices[i].backend));
  }
}

std::vector<SquareRuns> study_heat(const BenchOptions& options, const BenchPlan& plan,
                                   JobRun& run) {
  const std::vector<DeviceInfo> devices = devices_for(options);
  const std::vector<double>& watts = options.device_watts;
  if (!watts.empty() && (watts.size() != devices.size() || std::ranges::min(watts) <= 0 ||
                         std::ranges::max(watts) > 1e9)) {
    std::vector<std::string> names;
    std::ranges::transform(devices, std::back_inserter(names), describe_device);
    throw InputError("--device-watts takes a positive number up to 1e9 for each of {}",
                     fmt::join(names, ", "));
  }
  std::vector<SquareRuns> study;
  on_each_device(options, devices, run, [&](Device& device, std::size_t i) {
    const HeatPower power{options.run.watts,
                          watts.empty() ? std::nullopt : std::optional(watts[i])};
    study.push_back(solve_squares(plan.sizes, plan.quick, power, device, run.monitor()));
  });
  if (!study.front().points.front().joules) {
    run.add_notes(
        {"No energy sensor can be read. Give --watts or --device-watts for an estimate."});
  }
  return study;
}

std::vector<DeviceBench> bench_kernels(const BenchOptions& options, const BenchPlan& plan,
                                       JobRun& run) {
  std::vector<DeviceInfo> devices = devices_for(options);
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return plan.kernel && !runs_on(*plan.kernel, Precision::kSingle, device);
  });
  if (devices.empty()) throw InputError("{} runs on the CPU only", *options.kernel);
  // A faulty file is refused before anything is measured.
  if (plan.task.matrix || plan.task.scan) {
    kernel_input(*plan.kernel, Precision::kSingle, 2, plan.task, run.monitor());
  }
  std::vector<DeviceBench> benches;
  on_each_device(options, devices, run, [&](Device& device, std::size_t i) {
    const DeviceInfo& info = device.info();
    Machine machine = measure_machine(plan, device, run.monitor());
    if (info.backend == Backend::kCpu) machine.watts = options.run.watts.value_or(0);
    std::vector<Trial> trials = run_trials(plan, machine, device, run.monitor());
    const std::string file =
        i == 0 ? "machine.toml"
               : fmt::format("machine-{}{}.toml", backend_name(info.backend), info.index);
    if (run.folder() != nullptr) run.folder()->write_text(file, machine_text(machine));
    benches.push_back({info, std::move(machine), file, std::move(trials)});
  });
  return benches;
}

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
  const Chart chart{"Measured (Gflop/s)",
                    "Predicted / measured",
                    {rates},
                    {{Guide::kAtY, 1.25, "+25%"}, {Guide::kAtY, 0.75, "-25%"}},
                    false,
                    true};
  figures.push_back({fmt::format("{}model_error.png", prefix),
                     "Every trial. The model was calibrated at other sizes.",
                     [chart] { return draw_chart(chart); }});
  page.add_figures(figures);
  page.add_paragraph(fmt::format("The machine file, {}:", bench.file));
  page.add_code(machine_text(bench.machine));
}

void report(const BenchResult& result, JobRun& run) {
  if (!run.reports()) return;
  const Json json = result;
  Page page =
      start_report("Benchmark",
                   result.heat.empty() ? "What this machine can do, and how close the kernels come."
                                       : "One time step of heat in a steel square, on each device.",
                   json, {"peak_single_gflops", "peak_double_gflops", "memory_GB_per_s"}, run);
  if (!result.heat.empty()) page.add_figures(heat_figures(result.heat));
  for (const DeviceBench& bench : result.devices) {
    const std::size_t i = &bench - result.devices.data();
    add_kernel_figures(page, bench, i == 0 ? "" : fmt::format("device{}_", i));
  }
  write_report(page, json, run);
}

void add_ceilings(Json& json, const Machine& machine) {
  json["peak_single_gflops"] = machine.peak_flops(Precision::kSingle) / 1e9;
  json["peak_double_gflops"] = machine.peak_flops(Precision::kDouble) / 1e9;
  for (const MemoryLevel& level : machine.levels()) {
    json[level.name + "_GB_per_s"] = level.bytes_per_second / 1e9;
  }
  json["memory_read_GB_per_s"] = machine.memory_read_gb_per_s;
  json["latency_ns"] = machine.latency_ns;
}

Json trial_json(const Trial& trial) {
  Json row;
  add_task(row, trial.task);
  row["steps"] = trial.task.steps;
  row["gflops"] = trial.gflops();
  row["predicted_gflops"] = trial.predicted.gflops();
  row["bound"] = trial.predicted.bound_name();
  row["call_s"] = trial.seconds;
  return row;
}

/// The largest trial of the kernel that ran first, which in a whole run is GEMM in double
/// precision.
void add_headline(Json& json, const std::vector<Trial>& trials) {
  if (trials.empty()) return;
  const Trial& last = *std::find_if(trials.rbegin(), trials.rend(), [&](const Trial& trial) {
    return trial.task.kernel == trials.front().task.kernel;
  });
  add_task(json, last.task);
  json["gflops"] = last.gflops();
  json["predicted_gflops"] = last.predicted.gflops();
  json["bound"] = last.predicted.bound_name();
  if (is_solver(last.task.kernel)) {
    json["million_updates_per_second"] = last.task.size / last.seconds / 1e6;
  }
}

}  // namespace

OptionList describe(BenchOptions& options) {
  return OptionList{
             kernel_option(options.kernel, {"all", "heat"},
                           "What to time. heat compares the devices' time and energy"),
             option("size", options.size, "N,...",
                    fmt::format("{}; the nodes for heat", kSizeHelp)),
         } +
         describe(options.task) +
         OptionList{
             option("quick", options.quick, "", "Little data and short timings, for a rough look"),
             option("instruction_set", options.instruction_set, "NAME",
                    "Such as avx2; by default the processor's best"),
             option("device_watts", options.device_watts, quantity("W,...", "W"),
                    "For heat: the whole mean power with each device, in place of any sensor"),
         } +
         describe(options.run);
}

BenchResult bench(const BenchOptions& options, Session& session) {
  if (session.ranks.size() > 1) throw InputError("bench measures one process: leave out mpirun");
  BenchOptions given = options;
  JobRun run("bench", describe(given), options.run, session);
  const BenchPlan plan = plan_of(options);
  // The record names the first device.
  run.open_device(bench_workload(plan));
  BenchResult result;
  if (options.kernel == "heat") {
    result.heat = study_heat(options, plan, run);
  } else {
    result.devices = bench_kernels(options, plan, run);
  }
  report(result, run);
  run.finish(result);
  return result;
}

void to_json(Json& json, const BenchResult& result) {
  if (!result.heat.empty()) add_heat_study(json, result.heat);
  for (const DeviceBench& bench : result.devices) {
    if (&bench == result.devices.data()) {
      json["machine"] = bench.machine.name;
      add_ceilings(json, bench.machine);
      add_headline(json, bench.trials);
    } else {
      Json& row = json["other_devices"].emplace_back(Json{{"machine", bench.machine.name}});
      add_ceilings(row, bench.machine);
    }
    for (const Trial& trial : bench.trials) {
      Json row = Json::object();
      if (result.devices.size() > 1) row["machine"] = bench.machine.name;
      row.update(trial_json(trial));
      json["trials"].push_back(row);
    }
  }
}

Command bench_command() {
  return command_of(bench, "bench",
                    "Measure this machine's ceilings, and how close the kernels come",
                    "voxphys bench --out machine");
}

}  // namespace voxphys
