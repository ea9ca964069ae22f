// The potential of a density far from its box.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

/// Holds the moments up to degree 5 along each axis, in the form of 6 x 6 x 6 charges at the box's
/// Chebyshev points that have the same moments.
class Multipole {
 public:
  static constexpr int kNodes = 6;

  Multipole(const PointGrid& grid, std::span<const double> density);

  /// The position is measured from the grid's first point.
  double potential(const Vector3& position) const;

 private:
  std::array<std::array<double, kNodes>, 3> nodes_{};
  /// x runs fastest.
  std::array<double, std::size_t{kNodes} * kNodes * kNodes> charges_{};
};

}  // namespace voxphys::physics::potential
