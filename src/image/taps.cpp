#include "image/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// From the weights of the voxels `low` to `high`. Those past the line count for its ends.
template <class Weight>
Taps taps_of(std::int64_t length, std::int64_t low, std::int64_t high, const Weight& weight) {
  const auto inside = [&](std::int64_t i) { return std::clamp<std::int64_t>(i, 0, length - 1); };
  std::vector<double> weights(inside(high) + 1 - inside(low));
  for (std::int64_t i = low; i <= high; ++i) weights[inside(i) - inside(low)] += weight(i);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Taps taps{inside(low), {}};
  for (const double each : weights) taps.weights.push_back(static_cast<float>(each / total));
  return taps;
}

}  // namespace

LineTaps gaussian_taps(std::int64_t length, double sigma, std::int64_t support) {
  LineTaps line;
  for (std::int64_t centre = 0; centre < length; ++centre) {
    line.push_back(taps_of(length, centre - support, centre + support, [&](std::int64_t i) {
      return std::exp(-0.5 * std::pow((i - centre) / sigma, 2));
    }));
  }
  return line;
}

LineTaps resampling_taps(std::int64_t length, double ratio) {
  // Voxel sizes are often stored in single precision. Slivers from that are no overlap.
  constexpr double kSliver = 1e-3;
  constexpr int kLongestLine = 1 << 20;
  const double count = std::floor(length / ratio + kSliver);
  if (!(count >= 1 && count <= kLongestLine)) {
    throw InputError("resampling would make {:.0f} voxels of {}; it must leave 1 to {}", count,
                     length, kLongestLine);
  }
  // A window of one old voxel, where that is the wider, is linear interpolation.
  const double half = std::max(ratio, 1.0) / 2;
  LineTaps line;
  for (int i = 0; i < count; ++i) {
    const double from = (i + 0.5) * ratio - half;
    const double to = (i + 0.5) * ratio + half;
    line.push_back(taps_of(length, std::llround(std::floor(from + kSliver)),
                           std::llround(std::floor(to - kSliver)), [&](std::int64_t old) {
                             return std::min<double>(to, old + 1) - std::max<double>(from, old);
                           }));
  }
  return line;
}

}  // namespace voxphys
