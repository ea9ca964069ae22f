// What a 6 x 6 stiffness matrix says of a material. Its order is xx, yy, zz, yz, zx, xy, with
// engineering shear strain.
#pragma once

#include <optional>

#include "voxphys/volume.hpp"

namespace voxphys {

using Stiffness = std::array<std::array<double, 6>, 6>;

struct EngineeringConstants {
  Vector3 moduli;
  /// Of the planes 23, 31 and 12.
  Vector3 shear_moduli;
  /// nu_23, nu_31 and nu_12, where nu_ij is the contraction along j under a stress along i.
  Vector3 poisson_ratios;
};

struct Orthotropy {
  /// Right-handed unit vectors, each as near as may be to x, y and z in turn.
  std::array<Vector3, 3> axes;
  /// The whole matrix in those axes.
  Stiffness stiffness;
  /// The norm of what is not orthotropic there, over that of the tensor.
  double misfit;
  /// Empty if some strain meets no stiffness.
  std::optional<EngineeringConstants> constants;
};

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

}  // namespace voxphys
