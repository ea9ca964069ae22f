// What flows through a vessel, and how that becomes lattice units.
#pragma once

#include "flow/lattice/fluid.hpp"
#include "flow/vessel/blood.hpp"
#include "flow/vessel/vessel.hpp"
#include "flow/vessel/waveform.hpp"

namespace voxphys {

/// What lies past an outlet: its pressure is `pressure`, plus that of its flow through the
/// resistance `proximal` and then through `distal` and `compliance` side by side. In Pa, mL and s.
struct OutletBed {
  /// Of the inflow. Unless the flow is split, this is only an estimate.
  double share = 0;
  double pressure = 0;
  double proximal = 0;
  double compliance = 0;
  double distal = 0;
};

enum class InletProfile { kDeveloped, kParabolic, kFlat };
enum class Walls { kInterpolated, kHalfway };

struct FlowCase {
  Blood blood;
  Waveform inflow;
  /// For the vessel's openings after the first.
  std::vector<OutletBed> outlets;
  /// Each outlet gets its share, at whatever pressure that takes.
  bool is_split = true;
  InletProfile profile = InletProfile::kDeveloped;
  Collision collision = Collision::kCentral;
  Walls walls = Walls::kInterpolated;
  /// Of the change that is still to come, or of that over a cycle.
  double tolerance = 1e-3;
  /// A cycle's samples are a multiple of this.
  int frames = 20;
};

/// What a 1 in lattice units is.
struct LatticeUnits {
  double mm;
  double seconds;
  /// In kg/m^3.
  double density;

  double m_per_s() const { return 1e-3 * mm / seconds; }
  double ml_per_s() const { return 1e-3 * mm * mm * mm / seconds; }
  double pascals() const { return density * m_per_s() * m_per_s(); }
};

/// The inlet's numbers, at the root mean square of its flow.
struct InletScales {
  /// In mm^2/s, at the shear rate on its wall.
  double viscosity;
  /// At the mean and at the peak flow, of the mean speed and the diameter.
  double mean_reynolds, peak_reynolds;
  /// 0 for a steady flow.
  double womersley;
};

InletScales inlet_scales(const Vessel& vessel, const FlowCase& flow);

/// The longest, in s, that keeps the lattice's own errors small, as far as the openings and the
/// volume tell.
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
  /// That sound takes along the vessel.
  double transit_steps;
  /// Over which the inflow rises from rest.
  double ramp_steps;
  std::int64_t sample_steps;
  std::int64_t round_samples;
  std::int64_t start_samples;
};

}  // namespace voxphys
