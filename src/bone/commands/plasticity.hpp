// voxphys plasticity: a mechanical test of a scan past yield.
#pragma once

#include "bone/commands/outputs.hpp"
#include "bone/commands/stages.hpp"
#include "bone/plastic/load_path.hpp"
#include "bone/setup/loading.hpp"
#include "job/facts.hpp"

namespace voxphys::physics::bone {

struct YieldOptions {
  std::optional<double> yield_stress;
  std::optional<double> yield_strain;
  std::vector<double> yield_power;
  double tension_ratio = 1;
  double hardening = 0;
};

struct PlasticityOptions {
  ModelOptions model;
  YieldOptions yield;
  LoadingOptions loading;
  std::optional<std::int64_t> steps;
  double yield_offset = 0.002;
  double checkpoint_seconds = 30;
  FieldOptions fields{.fields = {"plastic-strain"}};
  SolverOptions solver{.tolerance = 1e-4};
  RunOptions run;
};

struct PlasticityResult : Result {
  Test test = Test::kAxial;
  int axis = 2;
  YieldLaw law;
  Specimen specimen;
  Vector3 voxel_size{};
  Curve curve;
  /// The travel that goes with a strain of 1, and with the offset that defines yield.
  double gauge = 0;
  double offset = 0;
  std::optional<CurvePoint> yield;
  double ultimate_load = 0;
  std::int64_t yielded_elements = 0;
  double max_plastic_strain = 0;
  /// The steps that came from a checkpoint.
  std::int64_t resumed_steps = 0;
  Precision precision = Precision::kSingle;
  ModelRecord model = {};
};

OptionList describe(PlasticityOptions& options);
PlasticityResult plasticity(const PlasticityOptions& options, Session& session);
void to_json(Json& json, const PlasticityResult& result);
/// The curve, with the same columns as in the JSON.
std::string curve_table(const PlasticityResult& result);

}  // namespace voxphys::physics::bone
