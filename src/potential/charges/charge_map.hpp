// The potential of point charges on a grid around them.
#pragma once

#include "voxphys/array.hpp"
#include "voxphys/monitor.hpp"
#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

struct ChargeMap {
  PointGrid grid;
  /// The position of the first point.
  Vector3 origin;
  Array<double> potential;
};

/// The grid reaches at least `margin` beyond the charges, of which there is one or more. Without a
/// spacing it takes half an angstrom, or what gives 128 steps along its longest side. Within half a
/// step of a charge, that charge's potential stays level. Throws a ResourceError for a lack of
/// memory.
ChargeMap map_charges(std::span<const Vector3> positions, std::span<const double> charges,
                      std::optional<double> spacing, double margin, const PoissonSettings& settings,
                      Monitor& monitor);

}  // namespace voxphys::physics::potential
