#include "perf/commands/model.hpp"

#include <nlohmann/json.hpp>

#include "bone/elastic/analysis.hpp"
#include "flow/lattice/lattice.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "perf/commands/bench_device.hpp"
#include "perf/commands/roofline.hpp"
#include "perf/io/machine_file.hpp"
#include "perf/job_model.hpp"

namespace voxphys {
namespace {

/// For the four kernels, sizes like the paper's.
constexpr std::array<double, kKernelNames.size()> kDefaultSizes{4096,  1e6,  1e6, 256,
                                                                65536, 1024, 1e7, 1e7};
/// A generated bone or pipe of this size stands for any larger one.
constexpr std::int64_t kSampleSize = 200'000;
constexpr std::int64_t kBoneIterations = 20;
constexpr std::int64_t kFlowSteps = 10'000;
/// The program and its buffers for reading and writing.
constexpr double kProgramBytes = 12e6;

void check_options(const PredictionOptions& options, KernelKind kernel) {
  check_task_options(options.task, kernel);
  if (kernel != KernelKind::kGemm && (options.tile || options.layout != MatrixLayout::kColumn)) {
    throw InputError("--tile and --layout are for gemm");
  }
  if (options.tile && *options.tile < 1) throw InputError("--tile must be positive");
  if (options.iterations && kernel != KernelKind::kBone)
    throw InputError("--iterations is for bone");
  if (options.iterations && *options.iterations < 1) {
    throw InputError("--iterations must be positive");
  }
  if (options.size && options.task.matrix) throw InputError("give --size or --matrix, not both");
}

Machine machine_for(const PredictionOptions& options, const KernelTask& task, JobRun& run) {
  if (options.machine) {
    const Path path = *options.machine;
    std::error_code absent;
    if (std::filesystem::exists(path, absent) && !built_in_machine(path.string())) {
      return read_machine(path);
    }
    // A case file puts its own folder before the name.
    if (const auto known = built_in_machine(path.filename().string())) return *known;
    throw InputError("--machine takes cell, cell+ or a machine file, and there is no file {}",
                     path.string());
  }
  if (run.ranks().size() > 1) throw InputError("under mpirun, model needs --machine");
  run.monitor().note("Measuring this machine. --machine takes the file that bench --out writes.");
  const BenchPlan plan{task.kernel, {.precision = std::string(precision_name(task.precision))}};
  Device& device = run.open_device(bench_workload(plan));
  if (!runs_on(task.kernel, task.precision, device.info())) {
    throw InputError("{} does not run on {} in this precision", kernel_name(task.kernel),
                     device.info().name);
  }
  Machine machine = measure_machine(plan, device, run.monitor());
  machine.watts = options.run.watts.value_or(0);
  return machine;
}

/// The solver's own estimate for the sample, grown to the task's size.
double job_bytes(const KernelInput& sample, double size) {
  const Mask& mask = *sample.mask;
  const double growth = size / sample.task.size;
  const double mask_bytes = 8.0 * mask.row_words() * mask.shape()[1] * mask.shape()[2];
  if (sample.task.kernel == KernelKind::kFlow) {
    const LatticeCost cost = lattice_cost(benchmark_domain(mask), 1);
    // The job also holds a frame of its fields.
    constexpr double kFrameBytes = 32;
    return growth * (cost.device_bytes + mask_bytes) + kFrameBytes * size + cost.cpu_bytes -
           cost.device_bytes;
  }
  const auto need = physics::bone::estimate_memory({mask}, {.precision = sample.task.precision});
  return growth * (need.cpu_bytes + mask_bytes) + kProgramBytes;
}

Forecast forecast_on(Machine machine, const PredictionResult& result, Monitor& monitor) {
  if (!is_solver(result.task.kernel)) {
    const Prediction kernel = predict(result.task, machine, monitor);
    return {std::move(machine), kernel, kernel.seconds()};
  }
  const JobTime job = predict_job(result.task, machine, monitor);
  return {std::move(machine), job.kernel,
          job.fixed_seconds + result.iterations * job.iteration_seconds, job.iteration_seconds};
}

void report(const PredictionResult& result, JobRun& run) {
  if (!run.reports() || !run.ranks().is_root()) return;
  const Json json = result;
  const Forecast& forecast = result.forecast;
  Page page =
      start_report("Performance model",
                   fmt::format("{} on {}.", kernel_name(result.task.kernel), forecast.machine.name),
                   json, {"gflops", "bound", "predicted_s", "memory_GB", "speed_up"}, run);
  page.add_figures({roofline_figure("roofline.png", forecast.machine, result.task.precision,
                                    {roofline_point(result.task, forecast.kernel)}, "")});
  page.add_code(machine_text(forecast.machine));
  write_report(page, json, run);
}

}  // namespace

OptionList describe(PredictionOptions& options) {
  WhatIf& what_if = options.what_if;
  const OptionList questions{
      option("latency_factor", what_if.latency_factor, "X", "Multiply the memory's latency"),
      option("bandwidth_factor", what_if.bandwidth_factor, "X", "Multiply the memory's bandwidth"),
      option("arithmetic_factor", what_if.arithmetic_factor, "X", "Multiply the arithmetic peak"),
      option("set", what_if.set, "KEY=VALUE,...", "Change keys of the machine, such as cores=16"),
  };
  return OptionList{
             kernel_option(options.kernel, {}, "What to predict. bone and flow are whole jobs"),
             option("machine", options.machine, input_file("NAME|FILE.toml"),
                    "cell, cell+ or a machine file. Without it, this machine is measured"),
             option("size", options.size, "N", kSizeHelp),
         } +
         describe(options.task) +
         OptionList{
             option("iterations", options.iterations, "N",
                    fmt::format("Of a bone job; by default {}", kBoneIterations)),
             option("tile", options.tile, "N",
                    "The side of gemm's tiles in a local store; by default the best"),
             choice("layout", options.layout, {"column", "block"},
                    "How gemm's matrices lie in memory, for a machine with local stores"),
         } +
         grouped("What if", questions) + describe(options.run);
}

PredictionResult model(const PredictionOptions& options, Session& session) {
  PredictionOptions given = options;
  JobRun run("model", describe(given), options.run, session);
  if (!options.kernel) throw InputError("model needs a kernel");
  const KernelKind kernel = kernel_named(*options.kernel);
  check_options(options, kernel);
  const std::int64_t size =
      checked_size(options.size.value_or(kDefaultSizes[static_cast<std::size_t>(kernel)]), kernel);
  const KernelInput input = kernel_input(kernel, precision_of(options.task, kernel),
                                         is_solver(kernel) ? std::min(size, kSampleSize) : size,
                                         options.task, run.monitor());
  PredictionResult result{.task = input.task};
  KernelTask& task = result.task;
  task.tile = options.tile;
  task.layout = options.layout;
  result.memory_bytes = resident_bytes(task);
  if (is_solver(kernel)) {
    if (options.size || !options.task.scan) task.size = size;
    result.memory_bytes = job_bytes(input, task.size);
    result.iterations = kernel == KernelKind::kBone ? options.iterations.value_or(kBoneIterations)
                                                    : options.task.steps.value_or(kFlowSteps);
  }
  const Machine machine = machine_for(options, task, run);
  if ((!machine.has_local_store() || is_solver(kernel)) &&
      !machine.share_of_peak.contains(share_key(kernel, task.precision))) {
    run.add_notes(
        {fmt::format("The machine gives no share_of_peak for {}, so a typical one stands in.",
                     share_key(kernel, task.precision))});
  }
  result.forecast = forecast_on(changed(machine, options.what_if), result, run.monitor());
  if (options.what_if != WhatIf{}) result.unchanged = forecast_on(machine, result, run.monitor());
  report(result, run);
  run.finish(result);
  return result;
}

void to_json(Json& json, const PredictionResult& result) {
  const KernelTask& task = result.task;
  const auto& [machine, kernel, seconds, iteration_seconds] = result.forecast;
  json["machine"] = machine.name;
  add_task(json, task);
  if (is_sparse(task.kernel)) json["nonzeros"] = task.matrix.nonzeros;
  for (const auto& [name, value] : kernel.choices) json[name] = value;
  json["gflops"] = kernel.gflops();
  json["bound"] = kernel.bound_name();
  json["peak_gflops"] = machine.peak_flops(task.precision) / 1e9;
  json["flops_per_byte"] = kernel.flops / kernel.bytes;
  json["predicted_s"] = seconds;
  if (is_solver(task.kernel)) {
    const bool is_bone = task.kernel == KernelKind::kBone;
    json[is_bone ? "iterations" : "steps"] = result.iterations;
    json[is_bone ? "iteration_s" : "step_s"] = iteration_seconds;
    json["million_updates_per_second"] = task.size / kernel.seconds() / 1e6;
  } else {
    json["compute_s"] = kernel.compute_seconds;
    json["transfer_s"] = kernel.transfer_seconds;
  }
  json["memory_GB"] = result.memory_bytes / 1e9;
  if (machine.watts > 0) json["predicted_energy_J"] = machine.watts * seconds;
  if (result.unchanged) {
    json["unchanged_gflops"] = result.unchanged->kernel.gflops();
    json["speed_up"] = result.unchanged->seconds / seconds;
  }
}

Command model_command() {
  return command_of(model, "model",
                    "Predict a kernel's speed, or a job's time and memory, on any machine",
                    "voxphys model gemm --machine cell --precision single");
}

}  // namespace voxphys
