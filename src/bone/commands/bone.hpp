// voxphys bone: a linear mechanical test of a scan.
#pragma once

#include "bone/commands/bone_fields.hpp"
#include "bone/commands/bone_loading.hpp"
#include "bone/commands/bone_solver.hpp"
#include "bone/elastic/label_results.hpp"

namespace voxphys {

struct BoneOptions {
  ModelOptions model;
  LoadingOptions loading;
  double critical_strain = 0.007;
  double critical_volume = 0.02;
  FieldOptions fields;
  SolverOptions solver;
  RunOptions run;
};

/// Of a standard test. Loads are magnitudes: in N and mm, or in N mm and radians for a rotation.
struct Response {
  double stiffness = 0;
  double load = 0;
  double failure_load = 0;
  /// The strain, or the angle in radians.
  double amplitude = 0;
  /// In MPa, over the section. Not for a rotation.
  double apparent_modulus = 0;
  /// In mm2: the mean of the mask's or, without one, that of the box around the kept bone.
  double section = 0;
  /// Pistoia's load, where a preset defines the failure load in another way.
  std::optional<double> pistoia_load = {};
};

struct BoneResult : Result {
  Test test = Test::kAxial;
  int axis = 2;
  Specimen specimen;
  Vector3 voxel_size{};
  double volume_fraction = 0;
  std::optional<double> threshold;
  std::optional<Response> response;
  /// In N mm.
  double strain_energy = 0;
  /// The factor on the load at which the bone fails.
  double failure_factor = 0;
  /// The same by Pistoia's criterion. It differs only if the response has a `pistoia_load`.
  double pistoia_factor = 0;
  /// The text of each support with its reaction, and of each load with its mean displacement.
  std::vector<std::pair<std::string, Vector3>> supports, loads;
  std::vector<LabelResult> labels;
  /// The estimated error after each iteration.
  std::vector<double> history;
  Precision precision = Precision::kSingle;
};

OptionList describe(BoneOptions& options);
BoneResult bone(const BoneOptions& options, Session& session);
void to_json(Json& json, const BoneResult& result);
Command bone_command();

}  // namespace voxphys
