// voxphys flow: blood flow through a vessel, and the shear stress on its wall.
#pragma once

#include "flow/commands/flow_options.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct OpeningResult {
  int number;
  bool is_inlet;
  double radius_mm;
  Vector3 centre_mm;
  /// Outward. Means over the last whole cycle, if there is one.
  double flow_ml_per_s, pressure_pa;
  /// At each of the result's times.
  std::vector<double> flows = {}, pressures = {};
};

/// Over the wall. The mean is by area.
struct WallSpread {
  double mean, max;
};

struct FlowResult : Result {
  bool converged = false;
  /// Empty until two states have been compared.
  std::optional<double> estimated_error;
  std::string outlets;
  /// By number.
  std::vector<OpeningResult> openings;
  /// In s.
  std::vector<double> times;
  /// The sum of the openings' flows, over the inflow.
  double imbalance = 0;
  /// In Pa, at the end.
  WallSpread wss{};
  /// Over the last whole cycle, if there is one.
  std::optional<WallSpread> tawss, osi;
  double peak_speed = 0;
  InletScales inlet{};
  /// In s, if the flow pulses.
  std::optional<double> period;
  std::int64_t cycles = 0;
  std::int64_t fluid_cells = 0;
  LatticeUnits units{};
  std::int64_t steps = 0, resumed_steps = 0;
  double mflups = 0;
};

FlowResult flow(const FlowOptions& options, Session& session);
void to_json(Json& json, const FlowResult& result);
Command flow_command();

}  // namespace voxphys
