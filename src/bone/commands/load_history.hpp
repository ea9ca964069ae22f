// voxphys load-history: the loads that a bone has adapted to.
#pragma once

#include "bone/commands/bone_loading.hpp"
#include "bone/commands/bone_solver.hpp"

namespace voxphys {

struct LoadHistoryOptions {
  ModelOptions model;
  std::vector<std::string> cases{"axial", "shear-x", "shear-y"};
  Axis axis = Axis::kZ;
  double target_sed = 0.02;
  Keep keep = Keep::kSpanning;
  std::string field_format = "nii.gz";
  SolverOptions solver;
  RunOptions run;
};

struct LoadHistoryResult : Result {
  struct Case {
    std::string name;
    bool is_moment;
    /// In N or N mm.
    double load;
  };

  std::vector<Case> cases;
  /// Of the energy density under all loads together, in MPa.
  double mean_density = 0;
  double density_deviation = 0;
  Specimen specimen;
};

OptionList describe(LoadHistoryOptions& options);
LoadHistoryResult load_history(const LoadHistoryOptions& options, Session& session);
void to_json(Json& json, const LoadHistoryResult& result);
Command load_history_command();

}  // namespace voxphys
