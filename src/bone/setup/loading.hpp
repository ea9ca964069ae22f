// From the options on a mechanical test to a specimen and its load case.
#pragma once

#include "bone/model/mechanical_test.hpp"
#include "bone/setup/ends.hpp"
#include "bone/setup/node_regions.hpp"

namespace voxphys::physics::bone {

const std::vector<std::string>& test_names();

inline const std::string& name_of_test(Test test) {
  return test_names()[static_cast<std::size_t>(test)];
}

struct Loading {
  Test test;
  int axis;
  Specimen specimen;
  /// For a standard test, at an amplitude of 1. A custom test has only the load case, unless
  /// a file's constraints are a compression: then it has an end motion and an amplitude too.
  MechanicalTest mechanics;
  /// The strain or the angle in radians that the options ask for, and 1 for a custom test.
  double amplitude = 1;
  std::vector<Support> supports = {};
  std::vector<Support> loads = {};
};

/// The options with the test and the end caps that the scan's preset or the supports decide on.
/// Throws an InputError for an option that this test would ignore.
LoadingOptions resolve_loading(LoadingOptions options, ScanModel& scan);

/// For resolved options: prepares the ends, drops the bone that carries no load, and gives the
/// model its box.
Loading mount_specimen(const LoadingOptions& options, ScanModel& scan, const Context& context);

SpecimenRecord record_of(const Specimen& specimen, const Model& model);

}  // namespace voxphys::physics::bone
