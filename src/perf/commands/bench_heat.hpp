// voxphys bench heat: the study of Bzowski and Rauch (2015), on today's devices.
#pragma once

#include "job/facts.hpp"
#include "report/page.hpp"

namespace voxphys {

struct SquareRun {
  std::int64_t nodes;
  int iterations;
  double temperature_at_5_mm;
  /// To mesh, assemble and solve.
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
  /// For a host whose sensors cannot be read.
  std::optional<double> host_watts;
  /// In place of all sensors.
  std::optional<double> whole_watts;
};

/// Solves the squares nearest to these numbers of nodes, or else the paper's range of them.
SquareRuns solve_squares(std::vector<std::int64_t> nodes, bool quick, const HeatPower& power,
                         Device& device, Monitor& monitor);

/// `runs`, `energy_meters` and `break_even`. All series have the same sizes.
void add_heat_study(Json& json, const std::vector<SquareRuns>& study);

std::vector<Figure> heat_figures(const std::vector<SquareRuns>& study);

}  // namespace voxphys
