// From the options on yield to a law.
#pragma once

#include "voxphys/plasticity.hpp"

namespace voxphys::physics::bone {

/// Throws an InputError unless the options give the yield stress in exactly one valid way.
YieldLaw yield_law_of(const YieldOptions& options);

/// Throws an InputError if an element of this modulus, in MPa, would yield only at a strain above
/// 1. That comes from a stress in Pa or kPa.
void require_yield_below_modulus(const YieldLaw& law, double modulus);

}  // namespace voxphys::physics::bone
