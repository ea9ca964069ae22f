// voxphys homogenize: the stiffness matrix of a box of bone.
#pragma once

#include "bone/commands/bone_model.hpp"
#include "bone/commands/bone_solver.hpp"
#include "bone/elastic/homogenization.hpp"

namespace voxphys {

struct HomogenizeOptions {
  ModelOptions model;
  bool periodic = false;
  Keep keep = Keep::kSpanning;
  /// Six solves would take six times one, and the matrix needs less than a strain map does.
  SolverOptions solver{.tolerance = 1e-3};
  RunOptions run;
};

struct HomogenizeResult : Result {
  bool periodic = false;
  Homogenization matrix;
  Orthotropy orthotropy{};
  Specimen specimen;
  Vector3 voxel_size{};
  /// In mm: the sides of the box that was homogenised.
  Vector3 size{};
  double volume_fraction = 0;
};

OptionList describe(HomogenizeOptions& options);
HomogenizeResult homogenize(const HomogenizeOptions& options, Session& session);
void to_json(Json& json, const HomogenizeResult& result);
Command homogenize_command();

}  // namespace voxphys
