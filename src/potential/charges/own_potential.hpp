// The self-potential that a mesh gives a unit charge, on average over the places in a cell.
//
// That is nearly erf(a r) / r at r = 0. The difference has one sign for all charges, so it would
// add up in the energy where other errors cancel.
#pragma once

#include "potential/density/gaussian_sum.hpp"

namespace voxphys::physics::potential {

/// For a convolution with this kernel.
double own_potential(const std::vector<SeparableTerm>& kernel);

/// For the multigrid of order 6, after a filter along each axis that makes Gaussians of the rate.
double own_potential(const Taps& filter, double rate);

}  // namespace voxphys::physics::potential
