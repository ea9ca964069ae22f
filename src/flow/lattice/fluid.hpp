// A fluid in lattice units, where a cell's side, a time step and the density are 1.
#pragma once

#include <functional>

#include "voxphys/flow.hpp"

namespace voxphys::physics::flow {

struct Fluid {
  Collision collision = Collision::kCentral;
  /// The kinematic viscosity. The relaxation time is 3 times this, plus 1/2.
  double viscosity = 1.0 / 6;
  /// If set, it replaces `viscosity`: the viscosity at a shear rate. Stress must rise with shear.
  std::function<double(double)> viscosity_at = {};
  /// Ginzburg's magic parameter of kTrt: the product of both relaxation times, each less 1/2.
  double magic = 3.0 / 16;
  /// Without inertia the flow is Stokes flow at any speed. Not for kCentral.
  bool inertia = true;
  /// The body force on each cell.
  Vector3 force{};
};

/// Above this shear rate kCentral adds viscosity.
constexpr double kSteepShear = 0.05;

/// The rate at which stress relaxes, from the sum of the squares of the nine entries of the
/// populations' second moment, less its equilibrium and its trace.
class RelaxationLaw {
 public:
  explicit RelaxationLaw(const Fluid& fluid);

  double operator()(double squares) const;
  /// Up to here the rate is that of a fluid at rest.
  double constant_up_to() const { return constant_up_to_; }
  /// The rates at the squares that flow/lattice/layout.h names.
  const std::vector<double>& table() const { return table_; }

 private:
  double constant_up_to_;
  std::vector<double> table_;
};

}  // namespace voxphys::physics::flow
