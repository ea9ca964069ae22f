#include "potential/charges/splitting.hpp"

#include <cmath>
#include <numbers>

namespace voxphys::physics::potential {
namespace {

using Polynomial = std::array<double, kMaxDegree + 1>;

/// The factors of Chebyshev's polynomials that interpolate a function on [-1, 1].
template <class Function>
Polynomial chebyshev_series(const Function& function) {
  constexpr int kNodes = kMaxDegree + 1;
  Polynomial series{};
  for (int i = 0; i < kNodes; ++i) {
    const double angle = std::numbers::pi * (i + 0.5) / kNodes;
    const double value = function(std::cos(angle)) / kNodes;
    for (int k = 0; k < kNodes; ++k) series[k] += (k == 0 ? 1 : 2) * value * std::cos(k * angle);
  }
  return series;
}

/// The series up to a degree as factors of powers, by T[k + 1] = 2 u T[k] - T[k - 1].
void to_powers(const Polynomial& series, int degree, double* powers) {
  Polynomial before{0, 1};
  Polynomial term{1};
  for (int k = 0; k <= degree; ++k) {
    for (int i = 0; i <= degree; ++i) {
      powers[i] += series[k] * term[i];
      before[i] = (i > 0 ? 2 * term[i - 1] : 0) - before[i];
    }
    std::swap(before, term);
  }
}

}  // namespace

// The constants are fitted to the errors on molecules and on random charges.
Splitting::Splitting(PoissonMethod mesh_method, double wanted_error)
    : method(mesh_method),
      error(wanted_error),
      rate(method == PoissonMethod::kFft ? 0.335 * std::pow(error / 1e-6, 1 / 9.8)
                                         : std::min(0.42, 0.21 * std::pow(error / 1e-6, 1 / 6.3))),
      cutoff(std::sqrt(-std::log(error / 0.4)) / rate) {
  const auto distance = [&](double u) { return cutoff * std::sqrt((u + 1) / 2); };
  const auto potential = [&](double u) { return std::erf(rate * distance(u)) / distance(u); };
  const auto field = [&](double u) {
    const double square = distance(u) * distance(u);
    const double slope = 2 * std::numbers::inv_sqrtpi * rate * std::exp(-rate * rate * square);
    return (potential(u) - slope) / square;
  };
  const Polynomial potentials = chebyshev_series(potential);
  const Polynomial fields = chebyshev_series(field);
  int degree = 8;
  while (degree < kMaxDegree && std::abs(fields[degree + 1]) * std::pow(cutoff, 3) > 5 * error) {
    degree += 4;
  }
  unit_screen_ = {.cutoff = cutoff, .degree = degree};
  to_powers(potentials, degree, unit_screen_.potential);
  to_powers(fields, degree, unit_screen_.field);
}

Screen Splitting::screen(double spacing) const {
  Screen screen = unit_screen_;
  screen.cutoff *= spacing;
  for (double& factor : screen.potential) factor /= spacing;
  for (double& factor : screen.field) factor /= spacing * spacing * spacing;
  return screen;
}

// The multigrid's mesh holds the Gaussians themselves.
std::int64_t Splitting::padding() const {
  return kNodesBelow + 1 + (method == PoissonMethod::kFft ? 0 : std::llround(cutoff) + 1);
}

}  // namespace voxphys::physics::potential
