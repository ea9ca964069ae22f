// A system's way through time: the choice of steps, the thermal dose and the peak temperatures.
#pragma once

#include "heat/voxel/voxel_solver.hpp"

namespace voxphys {

struct TimeOptions {
  double duration;
  std::optional<double> theta, step;
  /// Steps that the user does not give end where each of so many equal intervals does.
  std::int64_t intervals;
};

/// How to step.
struct TimePlan {
  double duration;
  /// Empty for BDF2.
  std::optional<double> theta;
  /// If the steps adapt, the longest.
  double step;
  /// How often they may halve. With 0 they are fixed, but the last may be shorter.
  int halvings;
  /// The observer sees the first state at or after the end of each, whether it wants frames or not.
  std::int64_t intervals;

  /// The greatest factor on the matrix K + R against C.
  double implicit_step() const { return theta.value_or(1) * step; }
};

/// Explicit where that is cheaper, and otherwise BDF2 with steps that follow the error.
TimePlan plan_time(const TimeOptions& options, double stable_step);

/// All ranks call it, when the system's rises are those of the time.
class MarchObserver {
 public:
  virtual ~MarchObserver() = default;

  virtual bool wants_frame(double time) const = 0;
  virtual void write_frame(double time) = 0;
  virtual void record(double time, const Extremes& rises) = 0;
};

struct MarchOutcome {
  std::int64_t steps = 0;
  /// For each node: CEM43 in minutes, and the highest rise.
  Vector doses, peaks;
  double greatest_dose = 0;
};

/// Throws a ConvergenceError if the plan is unstable.
MarchOutcome march(VoxelSolver& solver, const TimePlan& plan, MarchObserver& observer);

}  // namespace voxphys
