// The everyday loads that a bone has adapted to: those that load its tissue most evenly.
#pragma once

#include "voxphys/array.hpp"
#include "voxphys/communicator.hpp"

namespace voxphys::physics::bone {

/// Clips each case's energy density, which is for a unit load, at its 95th percentile. Returns the
/// weights, none negative, whose sum of cases is nearest to `target` in least squares. A case's
/// load is the root of its weight.
std::vector<double> fit_load_history(std::vector<Array<float>>& densities, double target,
                                     Communicator& ranks);

}  // namespace voxphys::physics::bone
