#include "potential/density/compact_source.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxphys::physics::potential {

CompactSource::CompactSource(const PointGrid& grid, std::span<const double> density, int order)
    : grid_(grid), density_(density), order_(order), zeros_(grid.shape[0]) {}

double CompactSource::gain(const Vector3& d) {
  const auto [x, y, z] = d;
  return 1 + (x + y + z) / 12 + (x * y + y * z + z * x) / 90 - (x * x + y * y + z * z) / 240;
}

const double* CompactSource::density_row(std::int64_t y, std::int64_t z) const {
  const bool inside = y >= 0 && z >= 0 && y < grid_.shape[1] && z < grid_.shape[2];
  return inside ? &density_[(z * grid_.shape[1] + y) * grid_.shape[0]] : zeros_.data();
}

CompactSource::RowSummary CompactSource::row(std::int64_t y, std::int64_t z, double* out,
                                             std::vector<double>& scratch) const {
  const std::int64_t count = grid_.shape[0];
  const std::int64_t padded = count + 4 * kReach;
  scratch.resize(4 * padded);
  // The row itself, and the sums of the four rows beside it, diagonal to it and two steps away.
  double* own = &scratch[2 * kReach];
  double* beside = own + padded;
  double* diagonal = beside + padded;
  double* beyond = diagonal + padded;
  const auto sum_around = [&](int j, int k, double* sum) {
    const std::array rows{density_row(y + j, z + k), density_row(y - k, z + j),
                          density_row(y - j, z - k), density_row(y + k, z - j)};
#pragma omp simd
    for (std::int64_t x = 0; x < count; ++x) {
      sum[x] = (rows[0][x] + rows[1][x]) + (rows[2][x] + rows[3][x]);
    }
  };
  std::copy_n(density_row(y, z), count, own);
  sum_around(1, 0, beside);
  sum_around(1, 1, diagonal);
  sum_around(2, 0, beyond);

  constexpr double kFourPi = 4 * std::numbers::pi;
  const double second_factor = order_ >= 4 ? 1.0 / 12 : 0;
  const double fourth_factor = order_ >= 6 ? 1 : 0;
  // The first term that the stencil leaves out, divided by the Laplacian. It is of fourth order
  // unless the cells are cubes.
  const double longest = std::ranges::max(grid_.spacing);
  const double unlike = std::min(1.0, longest / std::ranges::min(grid_.spacing) - 1);
  const double own_error = order_ == 2 ? 1.0 / 12 : 0;
  const double second_error = (order_ == 4 ? 1 : unlike) / 240;
  constexpr double kFourthError = 1.0 / 1000;
  double squares = 0;
  double error = 0;
#pragma omp simd reduction(+ : squares) reduction(max : error)
  for (std::int64_t x = -kReach; x < count + kReach; ++x) {
    const double faces = own[x - 1] + own[x + 1] + beside[x];
    const double second = faces - 6 * own[x];
    const double fourth = own[x - 2] + own[x + 2] + beyond[x] - 4 * faces + 18 * own[x];
    const double mixed = beside[x - 1] + beside[x + 1] + diagonal[x] - 4 * faces + 12 * own[x];
    out[x] = kFourPi * (own[x] + second_factor * second +
                        fourth_factor * (mixed * (1.0 / 90) - fourth * (1.0 / 240)));
    squares += out[x] * out[x];
    const double missed = own_error * std::abs(own[x]) + second_error * std::abs(second) +
                          kFourthError * std::abs(fourth);
    error = missed > error ? missed : error;
  }
  return {squares, kFourPi * longest * longest * error};
}

}  // namespace voxphys::physics::potential
