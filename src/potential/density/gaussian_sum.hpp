// 1 / r as a sum of Gaussians, each of which is a product of one factor for each axis:
//
//   1 / r = 2 / sqrt(pi) * integral of exp(-t^2 r^2) over all rates t > 0.
//
// The rates below a give erf(a r) / r, and those above it erfc(a r) / r.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

/// weight * exp(-rate^2 r^2)
struct Gaussian {
  double weight, rate;
};

/// The rates in each octave that give 1 / r to a relative error.
int nodes_for(double error);

/// The part of 1 / r between two rates, by Gauss's rule on `nodes` rates.
std::vector<Gaussian> coulomb_band(double low, double high, int nodes);

/// erf(rate r) / r for r up to `reach`, with `nodes` Gaussians in each octave.
std::vector<Gaussian> coulomb_below(double rate, double reach, int nodes);

/// An even filter along one axis, from its middle outwards. It is 0 beyond its end.
using Taps = std::vector<double>;

/// One term of an even kernel on a grid.
struct SeparableTerm {
  double weight;
  std::array<Taps, 3> taps;
};

/// The B-spline of an even order at whole steps from its middle.
Taps spline_at_steps(int order);

/// At most `count` taps that make a Gaussian of the rate (for each step) between B-splines of the
/// order: spreading, filtering and interpolating comes closest to it in the mean square.
Taps spline_taps(double rate, int order, std::int64_t count);

/// The Gaussians between B-splines on a grid of unit spacing.
std::vector<SeparableTerm> spline_terms(const std::vector<Gaussian>& gaussians, int order,
                                        const Index3& shape);

/// The potential of a unit density at one point of the grid: the Green's function of a Laplacian
/// of order 48. That is as exact as the grid's Fourier series, but does not ring beside an edge.
std::vector<SeparableTerm> lattice_green_terms(const PointGrid& grid, double tolerance);

}  // namespace voxphys::physics::potential
