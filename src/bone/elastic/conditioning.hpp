// What a model's materials say about how ill-conditioned its stiffness matrix is.
#pragma once

#include "bone/model/elasticity.hpp"

namespace voxphys::physics::bone {

struct Conditioning {
  /// The modulus of the stiffest cell over that of the softest.
  double contrast = 1;
  /// The moduli fill their range without a gap, as those of a calibrated scan do.
  bool graded = false;
  /// The largest ratio between two eigenvalues of one material's stiffness. It is 3.25 at a Poisson
  /// ratio of 0.3, and 7500 at 0.4999.
  double material_ratio = 1;
};

/// `scales` are this rank's, and may be empty. All ranks call it and get the same.
Conditioning conditioning_of(std::span<const float> scales, std::span<const Elasticity> materials,
                             Communicator& ranks);

/// The same from the number of cells that have each modulus, in rising order of the moduli.
Conditioning expected_conditioning(std::span<const std::pair<float, std::int64_t>> counts,
                                   std::span<const Elasticity> materials);

}  // namespace voxphys::physics::bone
