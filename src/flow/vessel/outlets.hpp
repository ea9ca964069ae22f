// Sets the outlets' pressures, so that their flows are those that the vessels beyond would take.
#pragma once

#include "flow/lattice/lattice.hpp"
#include "flow/vessel/flow_case.hpp"

namespace voxphys::physics::flow {

/// In lattice units. Only differences of pressure move an incompressible fluid, so the
/// level that all openings share stays outside the lattice, whose mean pressure is held near zero.
class OutletControl {
 public:
  OutletControl(const FlowCase& flow, const Lattice& lattice, const LatticeUnits& units,
                const Schedule& schedule);

  /// Takes all openings' readings over Schedule::kControlSteps, the inlet's first.
  void respond(std::span<const OpeningReading> readings);

  /// The outlets' pressures for Lattice::advance(), which follow the inlet's.
  std::span<const double> drives() const { return std::span(state_).first(beds_.size()); }
  /// What to add to the lattice's pressures.
  double level() const { return state_.back(); }

  /// | the drives | each bed's stored pressure | the last rises | the excess of outflow so far |
  /// the level |
  std::vector<double>& state() { return state_; }

 private:
  /// Over one response, the pressure is `base` plus `resistance` times the flow.
  struct Law {
    double base, resistance;
  };

  /// Moves a bed's stored pressure on, too.
  Law law_of(std::size_t outlet, double flow, double inflow);

  std::vector<OutletBed> beds_;
  /// The acoustic impedances: the pressure of a sound wave that carries a flow of 1.
  std::vector<double> impedances_;
  bool is_split_;
  /// The share of a correction that each response makes.
  double relaxation_;
  /// The share of an excess of flow that each response accumulates.
  double gain_;
  std::vector<double> state_;
};

}  // namespace voxphys::physics::flow
