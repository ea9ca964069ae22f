// From the options on a mechanical test to a specimen and its load case.
#pragma once

#include "bone/commands/bone_ends.hpp"
#include "bone/commands/bone_supports.hpp"
#include "bone/model/mechanical_test.hpp"

namespace voxphys {

enum class Axis { kX, kY, kZ };

struct LoadingOptions {
  Defaulted<Test> test = by_default(Test::kAxial);
  Axis axis = Axis::kZ;
  Defaulted<double> strain = by_default(0.01);
  Defaulted<double> angle = by_default(1.0);
  std::optional<double> force;
  std::optional<double> moment;
  std::optional<double> direction;
  std::optional<double> uneven_ends;
  std::vector<std::string> support;
  std::vector<std::string> load;
  Keep keep = Keep::kSpanning;
  EndOptions ends = {};
};

Option axis_option(Axis& axis);
Option keep_option(Keep& keep);
OptionList describe(LoadingOptions& options);

const std::vector<std::string>& test_names();

struct Loading {
  Test test;
  int axis;
  Specimen specimen;
  /// For a standard test, at an amplitude of 1. A custom test has only the load case, unless
  /// a file's constraints are a compression: then it has a travel and an amplitude too.
  MechanicalTest mechanics;
  /// The strain or the angle in radians that the options ask for, and 1 for a custom test.
  double amplitude = 1;
  std::vector<Support> supports = {};
  std::vector<Support> loads = {};
};

/// Drops the bone that carries no load, and gives the model its box.
Loading prepare_loading(const LoadingOptions& options, ScanModel& scan, JobRun& run);

}  // namespace voxphys
