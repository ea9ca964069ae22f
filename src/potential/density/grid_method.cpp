#include "potential/density/grid_method.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"

namespace voxphys::poisson {

double largest_density(const PointGrid& grid, std::span<const double> density) {
  const std::int64_t slice = grid.shape[0] * grid.shape[1];
  std::vector<double> largest(grid.shape[2]);
  parallel_for(grid.shape[2], [&](std::int64_t z) {
    // The sum carries a NaN, which the maximum would drop. Several of each hide the latency.
    constexpr int kWays = 8;
    std::array<double, kWays> most{};
    std::array<double, kWays> zero{};
    const double* values = &density[z * slice];
    const auto take = [&](int way, double value) {
      most[way] = std::abs(value) > most[way] ? std::abs(value) : most[way];
      zero[way] += value * 0;
    };
    std::int64_t i = 0;
    for (; i + kWays <= slice; i += kWays) {
#pragma omp simd
      for (int way = 0; way < kWays; ++way) take(way, values[i + way]);
    }
    for (; i < slice; ++i) take(0, values[i]);
    largest[z] = std::ranges::max(most);
    for (const double each : zero) largest[z] += each;
  });
  if (std::ranges::all_of(largest, [](double each) { return each <= kLargestValue; })) {
    return std::ranges::max(largest);
  }
  const auto bad =
      std::ranges::find_if(density, [](double each) { return !(std::abs(each) <= kLargestValue); });
  const std::int64_t i = bad - density.begin();
  throw InputError("the density is {} at x = {}, y = {}, z = {} (counted from 0)", *bad,
                   i % grid.shape[0], i % slice / grid.shape[0], i / slice);
}

}  // namespace voxphys::poisson
