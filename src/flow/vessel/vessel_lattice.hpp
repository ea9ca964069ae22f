// The lattice of a vessel with its openings driven, in physical units.
#pragma once

#include "flow/vessel/outlets.hpp"
#include "flow/vessel/wall_shear.hpp"
#include "flow/vessel/womersley.hpp"

namespace voxphys::physics::flow {

/// It has values for each fluid cell, x fastest.
struct FlowField {
  /// In m/s: x, y and z in turn.
  Array<float> velocity;
  /// In Pa.
  Array<float> pressure;

  Array<float> velocity_along(int axis) const;
};

/// Every call is collective, and all ranks get the same answers.
class VesselLattice {
 public:
  /// All arguments but the last must outlive it.
  VesselLattice(const Vessel& vessel, const FlowCase& flow, Device& device, Communicator& ranks,
                double longest_step);

  const Vessel& vessel() const { return vessel_; }
  const FlowCase& flow() const { return flow_; }
  const Schedule& schedule() const { return schedule_; }
  const LatticeUnits& units() const { return units_; }
  Lattice& lattice() { return lattice_; }
  OutletControl& outlets() { return outlets_; }
  std::int64_t steps() const { return lattice_.steps(); }
  /// In s. A pulsatile flow's start lies before 0.
  double time_at(double step) const;
  double time() const { return time_at(steps()); }
  /// In mL/s.
  double inflow() const { return ramp_at(steps()) * flow_.inflow(time()); }

  /// Advances by Schedule::kControlSteps, or by fewer to end a run. Returns each opening's outward
  /// flow in mL/s and its pressure in Pa, in turn.
  std::vector<double> advance(std::int64_t steps);

  const WallGauge& gauge() const { return gauge_; }
  /// In Pa.
  WallLoad wall_load() { return gauge_.read(lattice_, units_.pascals(), outlets_.level()); }
  /// Samples every `stride`th cell. A rank on which the field is not `wanted` gets an empty one.
  FlowField field(std::int64_t stride = 1, bool wanted = true);

 private:
  double ramp_at(double step) const;

  const Vessel& vessel_;
  const FlowCase& flow_;
  Schedule schedule_;
  LatticeUnits units_;
  Lattice lattice_;
  OutletControl outlets_;
  WallGauge gauge_;
  /// The Poiseuille resistance from each opening's cells to its plane.
  std::vector<double> resistances_;
  std::optional<WomersleyProfile> womersley_;
  /// The radial position of each opening link. An outlet's have 1, where the profile adds nothing.
  std::vector<double> radial_shares_;
};

}  // namespace voxphys::physics::flow
