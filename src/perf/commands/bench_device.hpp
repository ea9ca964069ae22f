// Measures one device: its ceilings, the shares of them that each kernel reaches, and then each
// kernel at other sizes, beside what the model predicts from those.
#pragma once

#include "core/timer.hpp"
#include "job/device_choice.hpp"
#include "perf/commands/kernel_timing.hpp"

namespace voxphys {

struct BenchPlan {
  /// None stands for all.
  std::optional<KernelKind> kernel;
  TaskOptions task = {};
  /// Empty for the standard ones.
  std::vector<std::int64_t> sizes = {};
  /// Little data and short timings, whose figures are rough.
  bool quick = false;
  Timer clock = {};

  /// How long to repeat each timing.
  double seconds() const { return quick ? 0.005 : 0.1; }
};

struct Trial {
  KernelTask task;
  double seconds;
  Prediction predicted;

  double gflops() const { return predicted.flops / seconds / 1e9; }
};

/// What measuring the ceilings takes. It draws no GPU in unless the user named one.
Workload bench_workload(const BenchPlan& plan);

/// The ceilings, and the shares of the plan's kernels.
Machine measure_machine(const BenchPlan& plan, Device& device, Monitor& monitor);

/// By kernel and precision, each from small to large. None has a size that gave the shares.
std::vector<Trial> run_trials(const BenchPlan& plan, const Machine& machine, Device& device,
                              Monitor& monitor);

}  // namespace voxphys
