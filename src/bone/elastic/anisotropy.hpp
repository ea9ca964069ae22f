// What a 6 x 6 stiffness matrix says of a material. Its order is xx, yy, zz, yz, zx, xy, with
// engineering shear strain.
#pragma once

#include "voxphys/bone.hpp"

namespace voxphys::physics::bone {

/// Finds the rotation that makes the matrix most nearly orthotropic.
Orthotropy best_orthotropy(const Stiffness& stiffness);

/// Young's modulus along any direction.
class DirectionalModulus {
 public:
  explicit DirectionalModulus(const Stiffness& stiffness);

  /// For a unit vector.
  double operator()(const Vector3& direction) const;

 private:
  /// In Mandel's notation.
  std::array<double, 36> compliance_{};
};

}  // namespace voxphys::physics::bone
