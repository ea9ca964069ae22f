// What flows through a vessel, and how that becomes lattice units.
#pragma once

#include "flow/lattice/fluid.hpp"
#include "flow/vessel/blood.hpp"
#include "flow/vessel/vessel.hpp"
#include "flow/vessel/waveform.hpp"

namespace voxphys::physics::flow {

/// The vascular bed past an outlet, as a three-element Windkessel: its pressure is `pressure`, plus
/// that of its flow through the resistance `proximal` and then through `distal` and `compliance`
/// side by side. In Pa, mL and s.
struct OutletBed {
  /// The outlet's share of the inflow. Unless the flow is split, this is only an estimate.
  double share = 0;
  double pressure = 0;
  double proximal = 0;
  double compliance = 0;
  double distal = 0;
};

struct FlowCase {
  Blood blood;
  Waveform inflow;
  /// There is one for each of the vessel's openings after the first.
  std::vector<OutletBed> outlets;
  /// Each outlet gets its share, at whatever pressure that takes.
  bool is_split = true;
  InletProfile profile = InletProfile::kDeveloped;
  Collision collision = Collision::kCentral;
  Walls walls = Walls::kInterpolated;
  /// It bounds the relative change that is still to come, or that over a cycle.
  double tolerance = 1e-3;
  /// A cycle's samples are a multiple of this.
  int frames = 20;
};

InletScales inlet_scales(const Vessel& vessel, const FlowCase& flow);

/// In mm: a side that resolves the narrowest opening, and the inlet at its Reynolds number.
double choose_cell_size(const Vessel& vessel, const FlowCase& flow);

/// Throws an InputError if the speed at the inlet shows that the vessel is in the wrong unit.
void check_inlet_speed(const Vessel& vessel, const FlowCase& flow);

/// Returns a warning if the vessel's cells are coarse for the Reynolds number.
std::vector<std::string> resolution_notes(const Vessel& vessel, const FlowCase& flow);

/// The longest step, in s, that keeps the lattice's own errors small, as far as the openings and
/// the volume tell.
double choose_time_step(const Vessel& vessel, const FlowCase& flow);

/// A run is a start, and then rounds that are compared with each other. A pulsatile flow's round is
/// its cycle, and its time starts with the first.
struct Schedule {
  /// The openings are set this often.
  static constexpr std::int64_t kControlSteps = 8;

  /// Shortens the time step so that a cycle has a whole number of samples.
  Schedule(const Vessel& vessel, const FlowCase& flow, double longest_step);

  std::int64_t round_steps() const { return sample_steps * round_samples; }
  std::int64_t start_steps() const { return sample_steps * start_samples; }

  double time_step;
  /// The steps that sound takes along the vessel.
  double transit_steps;
  /// The steps over which the inflow rises from rest.
  double ramp_steps;
  /// The steps from one sample to the next, and the samples in a round and in the start.
  std::int64_t sample_steps;
  std::int64_t round_samples;
  std::int64_t start_samples;
};

}  // namespace voxphys::physics::flow
