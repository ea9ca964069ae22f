// What each label of a scan carries and bears.
#pragma once

#include "bone/model/mechanical_test.hpp"

namespace voxphys::physics::bone {

/// `labels` has a value for each cell. A share is that of the work which the reactions at one end
/// would do in the motion of the top against the bottom: for compression, of the axial force.
std::vector<LabelResult> label_results(Analysis& analysis, const Array<float>& labels,
                                       double factor, const MechanicalTest* test, int axis);

}  // namespace voxphys::physics::bone
