// The options of `voxphys heat` that hold for a deck and for a scan alike.
#pragma once

#include "job/option.hpp"

namespace voxphys {

/// Where one is not given, each kind of input has its own default. heat() has checked the ranges.
struct HeatSettings {
  /// X, Y and Z of one probe after another.
  std::vector<double> probe;
  std::optional<double> theta;
  std::optional<double> time_step;
  std::int64_t frames = 10;
  std::optional<double> tolerance;
  std::int64_t max_iterations = 1000;
};

}  // namespace voxphys
