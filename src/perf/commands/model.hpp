// voxphys model: what a kernel, or a bone or flow job, would take on a machine.
#pragma once

#include "job/facts.hpp"
#include "perf/commands/kernel_input.hpp"

namespace voxphys {

struct PredictionOptions {
  std::optional<std::string> kernel;
  std::optional<std::string> machine;
  std::optional<double> size;
  TaskOptions task;
  std::optional<std::int64_t> iterations;
  std::optional<std::int64_t> tile;
  MatrixLayout layout = MatrixLayout::kColumn;
  WhatIf what_if;
  RunOptions run;
};

struct Forecast {
  Machine machine;
  Prediction kernel;
  /// Of the kernel's call, or of the whole job.
  double seconds;
  /// For a job: one iteration or step.
  double iteration_seconds = 0;
};

struct PredictionResult : Result {
  KernelTask task;
  Forecast forecast;
  /// On the machine as it is, if a what-if question changed it.
  std::optional<Forecast> unchanged = {};
  /// Of a job: its iterations or steps.
  std::int64_t iterations = 0;
  double memory_bytes = 0;
};

OptionList describe(PredictionOptions& options);
PredictionResult model(const PredictionOptions& options, Session& session);
void to_json(Json& json, const PredictionResult& result);
Command model_command();

}  // namespace voxphys
