#pragma once

#include <cmath>
#include <optional>

#include "voxphys/flow.hpp"

namespace voxphys::physics::flow {

/// The Carreau-Yasuda law of shear thinning. The defaults are the fit to blood of Cho and Kensey
/// (Biorheology 28, 1991).
struct CarreauYasuda {
  /// In Pa s.
  double viscosity_at_rest = 0.056;
  /// In s.
  double time = 1.902;
  /// The exponent a, and the power-law index n.
  double sharpness = 1.25;
  double power = 0.22;
};

struct Blood {
  /// In kg/m^3.
  double density = kBloodDensity;
  /// In Pa s. If it thins, the limit at high shear.
  double viscosity = kBloodViscosity;
  std::optional<CarreauYasuda> thinning = {};

  /// In mm^2/s, at a shear rate in 1/s.
  double kinematic_viscosity(double shear_rate) const {
    double dynamic = viscosity;
    if (thinning) {
      const auto [at_rest, time, sharpness, power] = *thinning;
      dynamic += (at_rest - viscosity) *
                 std::pow(1 + std::pow(time * shear_rate, sharpness), (power - 1) / sharpness);
    }
    return 1e6 * dynamic / density;
  }
};

}  // namespace voxphys::physics::flow
