#include "flow/vessel/womersley.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace voxphys::physics::flow {
namespace {

using Complex = std::complex<double>;

constexpr int kRings = 128;

/// Solves i alpha^2 u - (r u')' / r = 1 with u(1) = 0 on rings, and scales u to a mean of 1. The
/// closed form's Bessel series would lose all its digits in an aorta's higher harmonics.
std::vector<Complex> profile_at(double alpha_squared) {
  // Ring k lies from k - 1/2 to k + 1/2 steps from the axis.
  const auto area = [](int k) { return (k == 0 ? 0.125 : k) / (kRings * kRings); };
  std::vector<Complex> u(kRings + 1);
  std::vector<Complex> upper(kRings);
  for (int k = 0; k < kRings; ++k) {
    const double inner = std::max(k - 0.5, 0.0);
    const int before = std::max(k - 1, 0);
    const Complex pivot = Complex(inner + k + 0.5, alpha_squared * area(k)) - inner * upper[before];
    u[k] = (area(k) + inner * u[before]) / pivot;
    upper[k] = (k + 0.5) / pivot;
  }
  Complex mean = 0;
  for (int k = kRings - 1; k >= 0; --k) {
    u[k] += upper[k] * u[k + 1];
    mean += 2 * area(k) * u[k];
  }
  for (Complex& value : u) value /= mean;
  return u;
}

}  // namespace

WomersleyProfile::WomersleyProfile(const Waveform& flow, double alpha) {
  const std::vector<Complex> parabola = profile_at(0);
  for (std::size_t n = 1; n < flow.harmonics().size(); ++n) {
    std::vector<Complex>& excess = excesses_.emplace_back(profile_at(n * alpha * alpha));
    for (int k = 0; k <= kRings; ++k) excess[k] = flow.harmonics()[n] * (excess[k] - parabola[k]);
  }
}

std::vector<float> WomersleyProfile::excess(double cycles, std::span<const double> shares) const {
  std::array<double, kRings + 2> rings{};
  for (std::size_t n = 0; n < excesses_.size(); ++n) {
    const Complex turn = std::polar(1.0, 2 * std::numbers::pi * (n + 1) * cycles);
    for (int k = 0; k <= kRings; ++k) {
      rings[k] += turn.real() * excesses_[n][k].real() - turn.imag() * excesses_[n][k].imag();
    }
  }
  std::vector<float> values(shares.size());
  std::ranges::transform(shares, values.begin(), [&](double share) {
    const auto k = static_cast<int>(share * kRings);
    return rings[k] + (share * kRings - k) * (rings[k + 1] - rings[k]);
  });
  return values;
}

}  // namespace voxphys::physics::flow
