// The apparent stiffness matrix of a box of bone.
#pragma once

#include "bone/elastic/analysis.hpp"
#include "bone/elastic/anisotropy.hpp"

namespace voxphys::physics::bone {

/// What the six solves ask for.
Accuracy for_homogenization(Accuracy accuracy);

/// Solves for six unit strains on one set-up. Each mean stress over the model's box gives a column.
/// The conditions are periodic if the model is, and otherwise those of FAIM.
Homogenization homogenize(Analysis& analysis, Accuracy accuracy);

}  // namespace voxphys::physics::bone
