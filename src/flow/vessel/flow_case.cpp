// In mm and s throughout, so a flow of 1 mL/s is 1000.
#include "flow/vessel/flow_case.hpp"

#include <numbers>

#include "voxphys/error.hpp"

namespace voxphys::physics::flow {
namespace {

using std::numbers::pi;
using std::numbers::sqrt3;

double mean_speed(double ml_per_s, double radius) {
  return 1e3 * ml_per_s / (pi * radius * radius);
}

/// The lattice's fluid is weakly compressible, so some of a changing flow is stored on the way. At
/// a speed of sound c that is (length / c)^2 / 8 times the rate at which the drop in pressure
/// changes, if the drop is given as the flow that it would add in a second.
double minimum_sound_speed(const Vessel& vessel, const FlowCase& flow, double viscosity) {
  constexpr double kStoredShare = 0.008;
  const Waveform& inflow = flow.inflow;
  const double friction = 8 * viscosity / std::pow(vessel.openings[0].radius(), 2);
  const double change =
      std::hypot(inflow.rms_of_derivative(2), friction * inflow.rms_of_derivative(1));
  return vessel.length() * std::sqrt(change / (8 * kStoredShare * inflow.rms_of_derivative(0)));
}

}  // namespace

InletScales inlet_scales(const Vessel& vessel, const FlowCase& flow) {
  const double radius = vessel.openings[0].radius();
  const Waveform& inflow = flow.inflow;
  const double viscosity =
      flow.blood.kinematic_viscosity(4 * mean_speed(inflow.rms_of_derivative(0), radius) / radius);
  return {viscosity, 2 * radius * mean_speed(inflow.mean(), radius) / viscosity,
          2 * radius * mean_speed(inflow.peak(), radius) / viscosity,
          inflow.is_steady() ? 0 : radius * std::sqrt(2 * pi / (inflow.period() * viscosity))};
}

double choose_cell_size(const Vessel& vessel, const FlowCase& flow) {
  // These count the cells in a radius. In a tilted pipe the errors go as the Reynolds number over
  // the square of that count, and the upper limit bounds the cost.
  constexpr double kMinOpeningCells = 6;
  constexpr double kMinInletCells = 12;
  constexpr double kMaxInletCells = 50;
  const double reynolds = inlet_scales(vessel, flow).peak_reynolds;
  const double inlet_cells = std::clamp(std::sqrt(reynolds / 2), kMinInletCells, kMaxInletCells);
  const double narrowest = std::ranges::min(vessel.openings, {}, &Opening::radius).radius();
  const double size =
      std::min(vessel.openings[0].radius() / inlet_cells, narrowest / kMinOpeningCells);
  const double two_digits = std::pow(10, 1 - std::floor(std::log10(size)));
  return std::round(size * two_digits) / two_digits;
}

void check_inlet_speed(const Vessel& vessel, const FlowCase& flow) {
  // In m/s. Blood stays below 10, and even air is no longer incompressible above this.
  constexpr double kMaxSpeed = 100;
  const double radius = vessel.openings[0].radius();
  const double speed = flow.inflow.peak() / (pi * radius * radius);
  if (speed <= kMaxSpeed) return;
  throw InputError(
      "the inlet has a radius of {:.3g} mm, so {:.3g} mL/s would pass it at {:.3g} m/s, and the "
      "limit is {} m/s. Check `units` (an STL file in metres needs `units` m), or a scan's "
      "`voxel_size`, and `inflow`",
      radius, flow.inflow.peak(), speed, kMaxSpeed);
}

std::vector<std::string> resolution_notes(const Vessel& vessel, const FlowCase& flow) {
  // The Reynolds number over the square of the radius in cells, at which a tilted pipe has the
  // errors that the note states.
  constexpr double kCoarse = 4;
  const double radius = vessel.openings[0].radius();
  const double reynolds = inlet_scales(vessel, flow).peak_reynolds;
  if (reynolds < kCoarse * std::pow(radius / vessel.cell_size(), 2)) return {};
  return {fmt::format(
      "The cells are coarse for a Reynolds number of {:.0f}: expect errors over 5% in wall stress "
      "and 10% in pressure drops. `cell_size` {:.2g} resolves the flow at the inlet.",
      reynolds, radius / std::sqrt(reynolds))};
}

double choose_time_step(const Vessel& vessel, const FlowCase& flow) {
  // Limits in lattice units. Those of speed and shear leave room for bends and narrow places.
  constexpr double kSpeed = 0.12;
  constexpr double kShear = 0.4 * kSteepShear;
  constexpr double kViscosity = 0.1;
  constexpr double kViscosityAtRest = 0.6;
  constexpr double kPressureDrop = 0.03;
  const double h = vessel.cell_size();
  const double viscosity = inlet_scales(vessel, flow).viscosity;
  double step =
      h * h *
      std::min(kViscosity / viscosity, kViscosityAtRest / flow.blood.kinematic_viscosity(0));
  for (std::size_t k = 0; k < vessel.openings.size(); ++k) {
    const double radius = vessel.openings[k].radius();
    const double share = k == 0 ? 1 : flow.outlets[k - 1].share;
    const double speed = mean_speed(share * flow.inflow.peak(), radius);
    const double drop = 8 * viscosity * speed * vessel.length() / (radius * radius);
    step = std::min({step, kSpeed * h / (2 * speed), kShear * radius / (4 * speed),
                     h * std::sqrt(kPressureDrop / drop)});
  }
  return std::min(step, h / (sqrt3 * minimum_sound_speed(vessel, flow, viscosity)));
}

Schedule::Schedule(const Vessel& vessel, const FlowCase& flow, double longest_step)
    : time_step(longest_step),
      transit_steps(sqrt3 * vessel.length() / vessel.cell_size()),
      ramp_steps(std::max(2 * transit_steps, 200.0)) {
  // The square of the first zero of the Bessel function J0: the decay rate of a pipe's slowest
  // mode.
  constexpr double kSlowestMode = 5.8;
  // A steady flow's round is half of what a flow takes to settle: by friction, or by being washed
  // through.
  const double radius = std::ranges::max(vessel.openings, {}, &Opening::radius).radius();
  const double settling =
      std::min(radius * radius / (kSlowestMode * inlet_scales(vessel, flow).viscosity),
               vessel.volume() / (1e3 * flow.inflow.rms_of_derivative(0)));
  const bool is_steady = flow.inflow.is_steady();
  const double round =
      is_steady ? std::max(settling / 2, ramp_steps * time_step) : flow.inflow.period();
  if (!(round / time_step < 1e12)) {
    throw InputError(
        "the flow would take over 10^12 steps. Check `time_step`, `inflow` and `units`");
  }
  constexpr int kCycleSamples = 100;
  round_samples = is_steady ? 4 : (kCycleSamples + flow.frames - 1) / flow.frames * flow.frames;
  sample_steps = kControlSteps *
                 std::llround(std::ceil(round / time_step / round_samples / kControlSteps - 1e-6));
  if (is_steady) {
    start_samples = std::ceil(ramp_steps / sample_steps);
    return;
  }
  time_step = round / round_steps();
  const double start = 2 * ramp_steps + std::min(settling, round / 5) / time_step;
  start_samples = std::ceil(start / sample_steps);
}

}  // namespace voxphys::physics::flow
