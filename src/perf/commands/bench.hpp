// voxphys bench: what this machine can do, and how close the kernels come.
#pragma once

#include "perf/commands/bench_device.hpp"
#include "perf/commands/bench_heat.hpp"

namespace voxphys {

struct BenchOptions {
  std::optional<std::string> kernel = "all";
  std::vector<double> size;
  TaskOptions task;
  bool quick = false;
  std::optional<std::string> instruction_set;
  std::vector<double> device_watts;
  RunOptions run;
};

struct DeviceBench {
  DeviceInfo device;
  Machine machine;
  /// The name of its machine file.
  std::string file;
  std::vector<Trial> trials;
};

struct BenchResult : Result {
  std::vector<DeviceBench> devices;
  /// In place of those, for `bench heat`.
  std::vector<SquareRuns> heat;
};

OptionList describe(BenchOptions& options);
BenchResult bench(const BenchOptions& options, Session& session);
void to_json(Json& json, const BenchResult& result);
Command bench_command();

}  // namespace voxphys
