// voxphys permeability: how easily a fluid creeps through the pores of a scan.
#pragma once

#include "flow/porous/seepage.hpp"
#include "job/facts.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {

struct PermeabilityOptions {
  ScanOptions scan;
  std::optional<std::int64_t> pore;
  /// x, y, z or all.
  std::string axis = "all";
  SeepageSettings seepage;
  std::vector<std::string> fields{"velocity"};
  std::string field_format = "nii.gz";
  RunOptions run;
};

struct AxisPermeability {
  int axis;
  /// The pores that percolate, as a share of the specimen.
  double open_porosity = 0;
  std::int64_t cells = 0;
  /// In m^2: the flow along each axis that a pressure gradient along this one drives.
  Vector3 permeability{};
  /// Empty if no pores percolate.
  std::optional<SeepageResult> flow = {};
};

struct PermeabilityResult : Result {
  bool periodic = false;
  double porosity = 0;
  std::vector<AxisPermeability> axes;
  /// In mm.
  double voxel_size = 0;
};

OptionList describe(PermeabilityOptions& options);
PermeabilityResult permeability(const PermeabilityOptions& options, Session& session);
void to_json(Json& json, const PermeabilityResult& result);
Command permeability_command();

}  // namespace voxphys
