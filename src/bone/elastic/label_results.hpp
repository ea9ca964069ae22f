// What each label of a scan carries and bears.
#pragma once

#include "bone/model/mechanical_test.hpp"

namespace voxphys {

struct Spread {
  double mean = 0;
  double deviation = 0;
  double max = 0;
};

struct LabelResult {
  double label = 0;
  std::int64_t elements = 0;
  Spread energy_density, von_mises, effective_strain;
  /// Its share of the load at the bottom and at the top.
  std::optional<std::array<double, 2>> load_shares;
};

/// `labels` has a value for each cell. A share is that of the work which the reactions at one end
/// would do in the motion of the top against the bottom: for compression, of the axial force.
std::vector<LabelResult> label_results(Analysis& analysis, const Array<float>& labels,
                                       double factor, const MechanicalTest* test, int axis);

}  // namespace voxphys
