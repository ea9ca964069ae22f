// What the user says of a flow through a vessel.
#pragma once

#include "flow/vessel/flow_case.hpp"
#include "job/job.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {

struct VesselOptions {
  /// Its path may name an STL file.
  ScanOptions scan;
  std::optional<std::string> units;
  std::optional<double> cell_size;
  std::vector<double> inlet;
  std::vector<double> closed;
};

enum class Rheology { kNewtonian, kCarreauYasuda };

struct DriveOptions {
  std::optional<std::string> inflow;
  std::optional<double> mean_inflow;
  std::optional<double> period;
  InletProfile profile = InletProfile::kDeveloped;
  std::optional<double> split_power;
  std::vector<double> shares;
  std::vector<double> pressures;
  std::vector<double> windkessel;
  double density = Blood{}.density;
  double viscosity = Blood{}.viscosity;
  Rheology rheology = Rheology::kNewtonian;
  std::vector<double> carreau_yasuda;
};

struct FlowOptions {
  VesselOptions vessel;
  DriveOptions drive;
  Collision collision = Collision::kCentral;
  Walls walls = Walls::kInterpolated;
  std::optional<double> time_step;
  std::vector<std::string> fields{"all"};
  std::int64_t frames = 20;
  std::optional<double> tolerance;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> cycles;
  double checkpoint_seconds = 120;
  RunOptions run;

  bool wants(std::string_view field) const;
  bool wants_cells() const { return wants("velocity") || wants("pressure"); }
};

OptionList describe(FlowOptions& options);

/// Refuses what is wrong whatever the vessel.
void check(const FlowOptions& options);

}  // namespace voxphys
