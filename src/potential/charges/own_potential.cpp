#include "potential/charges/own_potential.hpp"

#include <cmath>
#include <numbers>

#include "potential/charges/splitting.hpp"
#include "potential/density/compact_source.hpp"
#include "potential/density/expanding_grids.hpp"

namespace voxphys::physics::potential {
namespace {

using std::numbers::pi;

double symbol_of(const Taps& taps, double angle) {
  double sum = taps[0];
  for (std::size_t k = 1; k < taps.size(); ++k) sum += 2 * taps[k] * std::cos(k * angle);
  return sum;
}

}  // namespace

// Spreading and gathering at one place is, on average, the B-spline of twice the order.
double own_potential(const std::vector<SeparableTerm>& kernel) {
  const Taps spline = spline_at_steps(2 * kSplineOrder);
  double sum = 0;
  for (const SeparableTerm& term : kernel) {
    double product = term.weight;
    for (const Taps& taps : term.taps) {
      double along = taps[0] * spline[0];
      for (std::size_t k = 1; k < spline.size(); ++k) along += 2 * taps[k] * spline[k];
      product *= along;
    }
    sum += product;
  }
  return sum;
}

// The difference between the two kernels' transforms is smooth, so the midpoint rule integrates it.
double own_potential(const Taps& filter, double rate) {
  constexpr int kAngles = 24;
  const Taps spline = spline_at_steps(2 * kSplineOrder);
  const std::array<double, 8> weights = stencil_weights({1, 1, 1}, 6);
  struct Along {
    double square, neighbours, filter;
  };
  std::array<Along, kAngles> table{};
  for (int i = 0; i < kAngles; ++i) {
    const double angle = pi * (i + 0.5) / kAngles;
    table[i] = {angle * angle, 2 * std::cos(angle),
                symbol_of(filter, angle) * symbol_of(spline, angle)};
  }
  double difference = 0;
  for (int i = 0; i < kAngles * kAngles * kAngles; ++i) {
    const Along& x = table[i % kAngles];
    const Along& y = table[i / kAngles % kAngles];
    const Along& z = table[i / kAngles / kAngles];
    const auto row = [&](int first) { return weights[first] + weights[first + 1] * x.neighbours; };
    const double stencil =
        row(0) + row(2) * y.neighbours + (row(4) + row(6) * y.neighbours) * z.neighbours;
    const double source =
        CompactSource::gain({x.neighbours - 2, y.neighbours - 2, z.neighbours - 2});
    const double square = x.square + y.square + z.square;
    difference += x.filter * y.filter * z.filter * source / stencil -
                  std::exp(-square / (4 * rate * rate)) / square;
  }
  return 2 * std::numbers::inv_sqrtpi * rate + 4 * pi * difference / std::pow(kAngles, 3);
}

}  // namespace voxphys::physics::potential
