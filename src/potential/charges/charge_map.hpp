// The potential of point charges on a grid around them.
#pragma once

#include "potential/density/settings.hpp"
#include "voxphys/array.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

struct ChargeMap {
  PointGrid grid;
  /// The position of the first point.
  Vector3 origin;
  Array<double> potential;
};

/// The grid reaches at least `margin` beyond the charges, of which there is one or more. Without a
/// spacing it takes `finest`, or what gives 128 steps along its longest side. Within half a step of
/// a charge, that charge's potential stays level. Throws a ResourceError for a lack of memory.
ChargeMap map_charges(std::span<const Vector3> positions, std::span<const double> charges,
                      std::optional<double> spacing, double finest, double margin,
                      const PoissonSettings& settings, Monitor& monitor);

}  // namespace voxphys
