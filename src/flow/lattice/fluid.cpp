#include "flow/lattice/fluid.hpp"

#include <cmath>
#include <limits>

#include "flow/lattice/plan.hpp"

namespace voxphys::physics::flow {
namespace {

constexpr int kSteps = 1 << lattice::kLawStepBits;

double viscosity_of(const Fluid& fluid, double shear_rate) {
  // The square of Smagorinsky's length, in cells.
  constexpr double kMixing = 0.25;
  const double added = fluid.collision == Collision::kCentral
                           ? kMixing * std::max(shear_rate - kSteepShear, 0.0)
                           : 0;
  return (fluid.viscosity_at ? fluid.viscosity_at(shear_rate) : fluid.viscosity) + added;
}

/// The moment's norm is sqrt(2) / 3 times the shear rate times the relaxation time. That rises with
/// the shear rate, so halving finds it.
double rate_at(const Fluid& fluid, double squares) {
  const double product = 3 * std::sqrt(squares / 2);
  const auto time = [&](double shear_rate) { return 0.5 + 3 * viscosity_of(fluid, shear_rate); };
  double low = 0;
  double high = 2 * product;
  for (int halving = 0; halving < 36; ++halving) {
    const double middle = (low + high) / 2;
    (middle * time(middle) < product ? low : high) = middle;
  }
  return 1 / time(low);
}

}  // namespace

RelaxationLaw::RelaxationLaw(const Fluid& fluid) : constant_up_to_(0) {
  for (int i = 0; i < lattice::kLawEntries; ++i) {
    const double squares =
        std::ldexp(1 + static_cast<double>(i % kSteps) / kSteps, lattice::kLawLowest + i / kSteps);
    table_.push_back(rate_at(fluid, squares));
    if (table_.back() == table_.front()) constant_up_to_ = squares;
  }
  if (table_.back() == table_.front()) constant_up_to_ = std::numeric_limits<float>::max();
}

double RelaxationLaw::operator()(double squares) const {
  if (!(squares > constant_up_to_)) return table_.front();
  int exponent = 0;
  const double steps = (2 * std::frexp(std::min(squares, 1.0), &exponent) - 1) * kSteps;
  const int entry = (exponent - 1 - lattice::kLawLowest) * kSteps + static_cast<int>(steps);
  return std::lerp(table_[entry], table_[entry + 1], steps - std::floor(steps));
}

}  // namespace voxphys::physics::flow
