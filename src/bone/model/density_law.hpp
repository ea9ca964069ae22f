// Young's modulus as a power of density, or of a grey value.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "voxphys/volume.hpp"

namespace voxphys::physics::bone {

/// E = max(floor, offset + factor base^exponent) in MPa, where a negative base counts as 0.
/// The base's slope, the factor and the exponent are positive.
struct DensityLaw {
  /// From a stored value to a density in g/cm3, or to a share of the full grey value.
  LinearMap base;
  double factor = 1;
  double exponent = 1;
  double offset = 0;
  double floor = 0;

  double operator()(double stored) const {
    return std::max(floor, offset + factor * std::pow(std::max(base(stored), 0.0), exponent));
  }

  /// The stored value above which the modulus is positive.
  double cutoff() const {
    if (floor > 0 || offset > 0) return -std::numeric_limits<double>::infinity();
    return base.inverse(std::pow(-offset / factor, 1 / exponent));
  }
};

}  // namespace voxphys::physics::bone
