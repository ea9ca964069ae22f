// What voxphys bench measured, as a result, as machine files and as a report.
#pragma once

#include "job/job_run.hpp"
#include "perf/bench/heat_study.hpp"
#include "perf/bench/trials.hpp"

namespace voxphys {

Keys describe(const BenchResult& result);

namespace perf {

struct DeviceBench {
  Machine machine;
  /// The name of its machine file.
  std::string file;
  std::vector<Trial> trials;
};

BenchResult bench_result(const std::vector<DeviceBench>& benches);
BenchResult bench_result(const std::vector<SquareRuns>& study);

Outputs bench_outputs(const std::vector<DeviceBench>& benches);
Outputs bench_outputs(const std::vector<SquareRuns>& study);

}  // namespace perf
}  // namespace voxphys
