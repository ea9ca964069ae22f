// Developed pulsatile flow in a round tube (Womersley, J. Physiol. 127, 1955).
#pragma once

#include <span>

#include "flow/vessel/waveform.hpp"

namespace voxphys::physics::flow {

class WomersleyProfile {
 public:
  /// `alpha` is the radius times sqrt(2 pi / (period x kinematic viscosity)).
  WomersleyProfile(const Waveform& flow, double alpha);

  /// For each share of the radius: by how much the speed times the tube's area exceeds that of a
  /// parabola with the same flow. In mL/s, at a time in periods.
  std::vector<float> excess(double cycles, std::span<const double> shares) const;

 private:
  /// For each harmonic from the first on, at even steps from the axis to the wall.
  std::vector<std::vector<std::complex<double>>> excesses_;
};

}  // namespace voxphys::physics::flow
