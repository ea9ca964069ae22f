#include "bone/plastic/yield_law.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace voxphys {

double YieldLaw::yield_stress(double element_modulus) const {
  return stress * std::pow(element_modulus / modulus, exponent);
}

}  // namespace voxphys

namespace voxphys::physics::bone {
namespace {

/// Published laws of strength against modulus have exponents from 1 to 2.
constexpr double kMaxYieldExponent = 4;

}  // namespace

YieldLaw yield_law_of(const YieldOptions& options) {
  const std::vector<double>& power = options.yield_power;
  const std::array ways{options.yield_stress.has_value(), options.yield_strain.has_value(),
                        !power.empty()};
  if (std::ranges::count(ways, true) != 1) {
    throw InputError("give the yield in one way: `yield_stress`, `yield_strain` or `yield_power`");
  }
  YieldLaw law{.tension_ratio = options.tension_ratio, .hardening = options.hardening};
  if (options.yield_stress) {
    law.stress = *options.yield_stress;
  } else if (options.yield_strain) {
    law.stress = *options.yield_strain;
    law.exponent = 1;
  } else {
    if (power.size() != 3 || power[0] <= 0 || power[1] <= 0 || power[2] < 0 ||
        power[2] > kMaxYieldExponent) {
      throw InputError(
          "`yield_power` takes a positive stress and modulus in MPa and an exponent from 0 to {}, "
          "such as 57.4464,3814.4,1.3238",
          kMaxYieldExponent);
    }
    law.stress = power[0];
    law.modulus = power[1];
    law.exponent = power[2];
  }
  return law;
}

void require_yield_below_modulus(const YieldLaw& law, double modulus) {
  if (modulus == 0 || law.yield_stress(modulus) <= modulus) return;
  throw InputError(
      "the stiffest bone would yield at {:.6g} MPa, which is above its modulus of {:.6g} MPa. Give "
      "the stress of `yield_stress` or `yield_power` in MPa, not in Pa or kPa",
      law.yield_stress(modulus), modulus);
}

}  // namespace voxphys::physics::bone
