// A run of flow through a vessel: what it has found so far, and when it is done.
#pragma once

#include "flow/vessel/vessel_lattice.hpp"

namespace voxphys::physics::flow {

/// A reading is each opening's outward flow in mL/s and its pressure in Pa, in turn.
struct FlowHistory {
  /// For each sample: its time in s, and then the reading.
  std::vector<double> trace;
  /// The last reading, and its mean over this round so far and over the last whole one. A steady
  /// flow's mean is over the round's last sample only.
  std::vector<double> reading, running_mean, mean;
  /// The sums of add_shear(), for this cycle so far and for the last whole one.
  std::vector<double> running_shear, shear;
  /// Some cells' velocities, and the reading, at the end of the last round.
  std::vector<double> probes, probed_reading;
  /// After each round: its relative change, and the estimate of the error that is left.
  std::vector<double> changes, errors;
  /// This round's highest speed in m/s, the last round's, and the last cell to have the highest.
  std::vector<double> peak{0, 0, 0, 0, 0};

  /// All of the above.
  std::vector<std::vector<double>*> parts();
};

/// The flow became unstable, or too fast for the lattice's Mach number.
struct Runaway {
  /// For the user: where, and what to do.
  std::string message;
  /// A time step that may cope, or none if the cells are to blame.
  std::optional<double> shorter_step;
};

class BloodFlow : public VesselLattice {
 public:
  BloodFlow(const Vessel& vessel, const FlowCase& flow, Device& device, Communicator& ranks,
            double longest_step);

  /// Advances by Schedule::kControlSteps, or by fewer to end a run. After a runaway the flow is
  /// void.
  std::optional<Runaway> proceed(std::int64_t steps);

  /// If a sample is due at this step, returns its number, counted from the end of the start.
  std::optional<std::int64_t> sample() const;
  std::int64_t rounds() const { return std::ssize(history_.errors); }
  /// These hold only at the end of a round.
  bool has_converged() const;
  bool has_stalled() const;

  FlowHistory& history() { return history_; }
  const FlowHistory& history() const { return history_; }
  /// In m/s, over the last whole cycle, or else at the last inspection.
  double peak_speed() const;
  /// In mm, at the last inspection.
  Vector3 fastest_place() const;

 private:
  std::optional<Runaway> inspect();
  std::int64_t narrowest_upstream(const Index3& cell);
  bool ends_round() const;
  void take_sample(std::int64_t number);
  void end_round();

  FlowHistory history_;
};

/// The sum of a reading's flows, over the size of the inflow.
double imbalance(std::span<const double> reading, const Waveform& inflow);

}  // namespace voxphys::physics::flow
