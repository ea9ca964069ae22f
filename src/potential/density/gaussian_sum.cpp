#include "potential/density/gaussian_sum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/threads.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::potential {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;

/// exp(-x^2) is below 1e-18 from here on.
constexpr double kGaussianReach = 6.5;
/// The steps by which a grid's filter may reach further than its Gaussian.
constexpr double kFilterReach = 64;

/// Legendre's polynomial and its slope.
std::pair<double, double> legendre(int degree, double x) {
  double value = 1;
  double before = 0;
  for (int k = 1; k <= degree; ++k) {
    before = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * before) / k);
  }
  return {value, degree * (x * value - before) / (x * x - 1)};
}

/// The taps whose transform is sqrt(pi) / rate * `shape(angle)`, by the midpoint rule. That is
/// exact but for copies of the filter, which lie beyond its reach.
template <class Shape>
Taps taps_of(double rate, std::int64_t count, const Shape& shape) {
  const double reach = kGaussianReach / rate + kFilterReach;
  Taps taps(static_cast<std::size_t>(std::min<double>(count, reach)));
  const double widest = std::min(pi, 2 * kGaussianReach * rate);
  const int angles = static_cast<int>(std::ceil(widest * (taps.size() + reach) / (2 * pi))) + 1;
  for (int i = 0; i < angles; ++i) {
    const double angle = (i + 0.5) * widest / angles;
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    double re = inv_sqrtpi / rate * shape(angle) * widest / angles;
    double im = 0;
    for (double& tap : taps) {
      tap += re;
      im = std::exchange(re, re * cosine - im * sine) * sine + im * cosine;
    }
  }
  return taps;
}

/// angle^2, as central differences over 49 points see it.
double difference_symbol(double angle) {
  const double step = std::pow(2 * std::sin(angle / 2), 2);
  double sum = 0;
  double term = step;
  for (int k = 1; k <= 24; ++k) {
    sum += term;
    term *= step * k * k / ((2 * k + 1) * (2 * k + 2));
  }
  return sum;
}

template <class TapsOf>
std::vector<SeparableTerm> terms_of(const std::vector<Gaussian>& gaussians, const TapsOf& taps) {
  std::vector<SeparableTerm> terms(gaussians.size());
  parallel_for(std::ssize(terms), [&](std::int64_t i) {
    terms[i].weight = gaussians[i].weight;
    for (int axis = 0; axis < 3; ++axis) terms[i].taps[axis] = taps(gaussians[i].rate, axis);
  });
  return terms;
}

}  // namespace

int nodes_for(double error) {
  return std::clamp<int>(std::ceil(0.3 - 0.75 * std::log10(error)), 4, 10);
}

std::vector<Gaussian> coulomb_band(double low, double high, int nodes) {
  std::vector<Gaussian> gaussians;
  for (int i = 0; i < nodes; ++i) {
    double x = std::cos(pi * (i + 0.75) / (nodes + 0.5));
    for (int step = 0; step < 6; ++step) {
      const auto [value, slope] = legendre(nodes, x);
      x -= value / slope;
    }
    const double weight = 2 / ((1 - x * x) * std::pow(legendre(nodes, x).second, 2));
    gaussians.push_back({inv_sqrtpi * weight * (high - low), low + (high - low) * (1 + x) / 2});
  }
  return gaussians;
}

std::vector<Gaussian> coulomb_below(double rate, double reach, int nodes) {
  std::vector<Gaussian> gaussians;
  for (bool last = false; !last; rate /= 2) {
    last = rate * reach <= 1;
    const std::vector<Gaussian> band = coulomb_band(last ? 0 : rate / 2, rate, nodes);
    gaussians.insert(gaussians.end(), band.begin(), band.end());
  }
  return gaussians;
}

// M[n](x) = (x M[n - 1](x) + (n - x) M[n - 1](x - 1)) / (n - 1), from the hat M[2].
Taps spline_at_steps(int order) {
  std::vector<double> values(order);
  values[1] = 1;
  for (int n = 3; n <= order; ++n) {
    for (int x = n - 1; x > 0; --x) values[x] = (x * values[x] + (n - x) * values[x - 1]) / (n - 1);
  }
  return {values.begin() + order / 2, values.end()};
}

Taps spline_taps(double rate, int order, std::int64_t count) {
  return taps_of(rate, count, [&](double angle) {
    // The spline's power at this angle, and at it and its aliases together.
    const double own = std::pow(std::sin(angle / 2) / (angle / 2), 2 * order);
    double all = 1;
    for (const int turns : {-2, -1, 1, 2}) {
      all += std::pow(angle / (angle + 2 * pi * turns), 2 * order);
    }
    const double mirror = 2 * pi - angle;
    const auto gaussian = [&](double at) { return std::exp(-at * at / (4 * rate * rate)); };
    return (gaussian(angle) + gaussian(mirror) * std::pow(angle / mirror, 2 * order)) /
           (own * all * all);
  });
}

std::vector<SeparableTerm> spline_terms(const std::vector<Gaussian>& gaussians, int order,
                                        const Index3& shape) {
  return terms_of(gaussians,
                  [&](double rate, int axis) { return spline_taps(rate, order, shape[axis]); });
}

std::vector<SeparableTerm> lattice_green_terms(const PointGrid& grid, double tolerance) {
  const int nodes = nodes_for(tolerance);
  const double split = 4 / std::ranges::min(grid.spacing);
  Vector3 sides{};
  for (int axis = 0; axis < 3; ++axis) sides[axis] = grid.shape[axis] * grid.spacing[axis];
  std::vector<Gaussian> gaussians = coulomb_below(split, length(sides), nodes);
  // The higher rates act on a point's neighbours only, and are smooth in 1 / rate.
  for (const auto& [weight, inverse] : coulomb_band(0, 1 / split, nodes)) {
    gaussians.push_back({weight / (inverse * inverse), 1 / inverse});
  }
  for (Gaussian& each : gaussians) each.weight *= grid.cell_volume();
  return terms_of(gaussians, [&](double rate, int axis) {
    const double each_step = rate * grid.spacing[axis];
    return taps_of(each_step, grid.shape[axis], [&](double angle) {
      return std::exp(-difference_symbol(angle) / (4 * each_step * each_step));
    });
  });
}

}  // namespace voxphys::physics::potential
