// Invariants of a symmetric tensor, whose components run xx, yy, zz, yz, zx, xy. The shear
// components are those of the tensor itself, and so half of an engineering strain.
#pragma once

#include <array>

namespace voxphys::physics::bone {

using SymmetricTensor = std::array<double, 6>;

/// The trace.
double first_invariant(const SymmetricTensor& t);

/// The root of J2, the second invariant of the deviator.
double root_j2(const SymmetricTensor& t);

/// The maximum principal value for `rank` 0, and the minimum for 2.
double principal_value(const SymmetricTensor& t, int rank);

}  // namespace voxphys::physics::bone
