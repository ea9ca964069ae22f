// Chooses one level's landmarks and their values, for the least error + lambda * bits.
#pragma once

#include "codec/contexts.hpp"

namespace voxphys::physics::codec {

struct SearchGoal {
  /// The rate-distortion multiplier: the squared error of this level that a bit is worth.
  double lambda;
  /// How the finer levels blur this one: see update_error in search_kernels.h.
  int side;
  /// Its weights estimate the bits.
  const Model& model;
};

/// Coordinate descent: adds, removes, moves and requantises one landmark at a time, the most
/// promising first. `error` is kept up to date. `promise` is its correlation with each pixel's
/// response at the start. The result does not depend on the number of threads.
void search_landmarks(Pyramid& pyramid, int level, const SearchGoal& goal, const Plane& error,
                      const Plane& promise);

}  // namespace voxphys::physics::codec
