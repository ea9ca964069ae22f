#include "bone/elastic/invariants.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxphys::physics::bone {

double first_invariant(const SymmetricTensor& t) {
  return t[0] + t[1] + t[2];
}

double root_j2(const SymmetricTensor& t) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) sum += std::pow(t[i] - t[(i + 1) % 3], 2) / 6 + t[3 + i] * t[3 + i];
  return std::sqrt(sum);
}

/// The three values lie a third of a turn apart on a circle, and the Lode angle says where.
double principal_value(const SymmetricTensor& t, int rank) {
  const double mean = first_invariant(t) / 3;
  const double radius = root_j2(t) / std::numbers::sqrt3;
  if (radius == 0) return mean;
  double j3 = (t[0] - mean) * (t[1] - mean) * (t[2] - mean) + 2 * t[3] * t[4] * t[5];
  for (int i = 0; i < 3; ++i) j3 -= (t[i] - mean) * t[3 + i] * t[3 + i];
  const double angle = std::acos(std::clamp(j3 / (2 * std::pow(radius, 3)), -1.0, 1.0));
  return mean + 2 * radius * std::cos((angle - 2 * std::numbers::pi * rank) / 3);
}

}  // namespace voxphys::physics::bone
