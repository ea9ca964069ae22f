// An outlet answers a rise dp of its pressure at once, with dp / Z less flow. Each law is solved
// together with that answer, which is stable for any resistance.
//
// An outlet that must take a share acts, on the excess over that share, as a resistance Z in front
// of a small compliance. Sound leaves through the first, and the second ends any lasting excess.
// Where beds decide the split, the level makes all outlets together act so.
//
// Readings lag by a response, and a resistance that lags feeds sound. So each correction is
// extrapolated. What that leaves, at periods of some 30 steps, the lattice's bulk viscosity damps
// if the way along the vessel takes over 200 steps times the relaxation.
#include "flow/vessel/outlets.hpp"

#include <numbers>

namespace voxphys::physics::flow {
namespace {

/// The pressure in a bed's compliance at a time, if it has always had its share of the inflow.
double periodic_pressure(const OutletBed& bed, const Waveform& inflow, double time) {
  std::complex<double> sum = inflow.mean();
  for (std::size_t n = 1; n < inflow.harmonics().size(); ++n) {
    const double rate = 2 * std::numbers::pi * n / inflow.period();
    sum += inflow.harmonics()[n] * std::polar(1.0, rate * time) /
           std::complex(1.0, rate * bed.distal * bed.compliance);
  }
  return bed.share * bed.distal * sum.real();
}

}  // namespace

OutletControl::OutletControl(const FlowCase& flow, const Lattice& lattice,
                             const LatticeUnits& units, const Schedule& schedule)
    : is_split_(flow.is_split),
      relaxation_(std::min(schedule.transit_steps / 300, 0.5)),
      gain_(std::min(8 * Schedule::kControlSteps / schedule.transit_steps, relaxation_ / 4)),
      state_(3 * flow.outlets.size() + 2) {
  const double resistance = units.pascals() / units.ml_per_s();
  // The ramp holds back half of its flow, which the compliance makes up for.
  const double start = (schedule.ramp_steps / 2 - schedule.start_steps()) * units.seconds;
  for (const OutletBed& bed : flow.outlets) {
    state_[flow.outlets.size() + beds_.size()] =
        periodic_pressure(bed, flow.inflow, start) / units.pascals();
    // A steady state does not depend on the compliance, and comes sooner without it.
    const double compliance = flow.inflow.is_steady() ? 0 : bed.compliance;
    beds_.push_back({bed.share, bed.pressure / units.pascals(), bed.proximal / resistance,
                     compliance * resistance / units.seconds, bed.distal / resistance});
    impedances_.push_back(std::numbers::inv_sqrt3 /
                          lattice.opening_area(static_cast<int>(std::ssize(beds_))));
  }
}

OutletControl::Law OutletControl::law_of(std::size_t outlet, double flow, double inflow) {
  const OutletBed& bed = beds_[outlet];
  double& stored = state_[beds_.size() + outlet];
  if (is_split_) {
    const double impedance = impedances_[outlet];
    stored += gain_ * impedance * (flow - bed.share * inflow);
    return {stored - impedance * bed.share * inflow, impedance};
  }
  const double time = bed.distal * bed.compliance;
  const double kept = time > 0 ? std::exp(-Schedule::kControlSteps / time) : 0;
  const Law law{bed.pressure + kept * stored, bed.proximal + (1 - kept) * bed.distal};
  stored = kept * stored + (1 - kept) * bed.distal * flow;
  return law;
}

void OutletControl::respond(std::span<const OpeningReading> readings) {
  // In responses.
  constexpr double kLead = 1.25;
  const std::size_t count = beds_.size();
  const double inflow = -readings[0].flow;
  double excess = -inflow;
  // Outlet i needs the rise rises[i] - yields[i] * level. The sums are over Z.
  std::vector<double> rises(count);
  std::vector<double> yields(count);
  double pressure_sum = 0, rise_sum = 0, yield_sum = 0, weight_sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto [flow, pressure] = readings[i + 1];
    const auto [base, resistance] = law_of(i, flow, inflow);
    yields[i] = 1 / (1 + resistance / impedances_[i]);
    rises[i] = yields[i] * (base + resistance * flow - pressure);
    excess += flow;
    pressure_sum += pressure / impedances_[i];
    rise_sum += rises[i] / impedances_[i];
    yield_sum += yields[i] / impedances_[i];
    weight_sum += 1 / impedances_[i];
  }
  double& past_excess = state_[3 * count];
  past_excess += gain_ * excess;
  const double wanted_rise = (excess + past_excess - pressure_sum) / 2;
  const double level = is_split_ ? 0 : (rise_sum - wanted_rise) / yield_sum;
  for (std::size_t i = 0; i < count; ++i) {
    const double rise = rises[i] - yields[i] * level;
    state_[i] += relaxation_ * (rise + kLead * (rise - std::exchange(state_[2 * count + i], rise)));
  }
  // Split outlets have a mean pressure of zero, by their areas.
  state_.back() = is_split_ ? -pressure_sum / weight_sum : rise_sum / yield_sum;
}

}  // namespace voxphys::physics::flow
