// voxphys bench heat: the study of Bzowski and Rauch (2015), on today's devices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::perf {

struct SquareRun {
  std::int64_t nodes;
  int iterations;
  double temperature_at_5_mm;
  /// The time to mesh, assemble and solve.
  double seconds;
  std::optional<double> joules;
};

struct SquareRuns {
  std::string device;
  std::vector<SquareRun> points = {};
  bool energy_is_estimate = false;
  std::vector<std::string> energy_sources = {};
};

struct HeatPower {
  /// This stands in for the sensors of a host on which they cannot be read.
  std::optional<double> host_watts;
  /// This replaces all sensors, and is listed as a source under that name.
  std::optional<double> whole_watts;
  std::string whole_source;
};

/// Solves the squares nearest to these numbers of nodes, or else the paper's range of them.
SquareRuns solve_squares(std::vector<std::int64_t> nodes, bool quick, const HeatPower& power,
                         Device& device, Monitor& monitor);

enum class Cost { kTime, kEnergy };

/// One device's cost at each size. An energy that is not known is NaN.
struct CostCurve {
  std::vector<double> nodes, costs;
};

CostCurve cost_curve(const SquareRuns& series, Cost cost);

/// A number of nodes at which two devices cost the same, and the better one on either side.
struct Crossover {
  double nodes;
  std::string below, above;
};

/// All series have the same sizes.
std::vector<Crossover> crossovers(const std::vector<SquareRuns>& study, Cost cost);

}  // namespace voxphys::perf
