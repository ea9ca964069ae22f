// The right-hand side that gives the compact stencil its order.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

/// 4 pi times the density, with d the second difference along an axis:
///   order 2: as it is;   order 4: plus sum d_i / 12;
///   order 6: also plus sum_{i<j} d_i d_j / 90 - sum d_i^2 / 240.
/// The density is 0 outside its grid.
class CompactSource {
 public:
  /// How far the result extends beyond the density on each side.
  static constexpr std::int64_t kReach = 2;

  struct RowSummary {
    double squares = 0;
    /// An estimate of the largest error that the stencil leaves in the row's potential.
    double error = 0;
  };

  /// The caller keeps the density alive.
  CompactSource(const PointGrid& grid, std::span<const double> density, int order);

  /// Writes out[x] for x from -kReach to shape[0] + kReach. y and z have such a range too.
  RowSummary row(std::int64_t y, std::int64_t z, double* out, std::vector<double>& scratch) const;

  /// What order 6 multiplies a wave by, beside 4 pi, given what each d multiplies it by.
  static double gain(const Vector3& d);

 private:
  const double* density_row(std::int64_t y, std::int64_t z) const;

  PointGrid grid_;
  std::span<const double> density_;
  int order_;
  std::vector<double> zeros_;
};

}  // namespace voxphys::physics::potential
