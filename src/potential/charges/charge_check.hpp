// Checks of point charges before a solve, and of its result.
#pragma once

#include "potential/charges/charge_kernels.hpp"
#include "potential/charges/sorted_charges.hpp"

namespace voxphys::physics::potential {

/// Throws an InputError that names the first position or charge that is not finite or too large.
void validate(const Charges& all);

/// What rounding leaves of a neutral molecule's charge counts as 0. There is a charge or more.
double net_charge(std::span<const double> charges);

/// Returns the magnitude of the largest force.
double largest_force(std::span<const Vector3> forces);

/// Sums over all charges, in Gaussian units.
struct Totals {
  double energy = 0;
  /// Sums of squares: of each charge's half of its pairs' energy, of the potentials and the forces.
  double energies = 0;
  double potentials = 0;
  double forces = 0;
};

/// Throws CoincidentCharges if a potential is not a number.
Totals totals_of(const Charges& all);

/// The largest relative error of forces, potentials and energy, by direct sums at a few charges.
double sampled_error(const Charges& all, const Totals& totals, const ChargeKernels& kernels,
                     Monitor& monitor);

}  // namespace voxphys::physics::potential
