// Estimates the loads that a bone has adapted to, after Christen et al. (2012).
#pragma once

#include <numbers>

#include "bone/setup/loading.hpp"

namespace voxphys::physics::bone {

struct HistoryCase {
  const char* name;
  Test test;
  /// In radians.
  double direction;
};

constexpr std::array<HistoryCase, 6> kHistoryCases{{
    {"axial", Test::kAxial, 0},
    {"shear-x", Test::kShear, 0},
    {"shear-y", Test::kShear, std::numbers::pi / 2},
    {"bending-x", Test::kBending, 0},
    {"bending-y", Test::kBending, std::numbers::pi / 2},
    {"torsion", Test::kTorsion, 0},
}};

struct EverydayLoads {
  std::vector<LoadHistoryResult::Case> cases;
  /// The strain energy density of each cell under all loads together, in MPa, with its mean and
  /// its standard deviation over the tissue.
  Array<float> density;
  double mean_density = 0;
  double density_deviation = 0;
};

/// Solves each of the options' cases on one set-up, and fits their loads to the target.
EverydayLoads find_everyday_loads(Analysis& analysis, const ScanModel& scan,
                                  const LoadHistoryOptions& options, const Accuracy& accuracy);

}  // namespace voxphys::physics::bone
