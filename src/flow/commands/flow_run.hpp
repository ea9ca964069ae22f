// Steps a flow until it settles or the user's limit is met, with checkpoints and retries.
#pragma once

#include "flow/commands/flow_checkpoint.hpp"
#include "flow/commands/flow_options.hpp"
#include "job/facts.hpp"

namespace voxphys {

/// All ranks make the same calls.
class FlowRun {
 public:
  /// Opens the device. All arguments must outlive it.
  FlowRun(const Vessel& vessel, const FlowCase& flow, const FlowOptions& options, JobRun& run);

  /// Throws a ConvergenceError if the flow is unstable, or never settles and no limit is given.
  void solve();
  /// Follows the job's results. A flow that has not settled keeps its checkpoint.
  void finish() const;

  BloodFlow& flow() { return *flow_; }
  std::int64_t resumed_steps() const { return resumed_steps_; }
  /// Millions of cell updates in a second, with the openings and the wall's means.
  double mflups() const;

  /// On the first rank: the kept frames of the last cycle, in their order, short of the present.
  void for_each_frame(const std::function<void(FlowFrame&)>& visit);

 private:
  void start(bool resumes);
  std::optional<Runaway> follow();
  std::int64_t last_step() const;
  std::int64_t frame_samples() const;
  void show_progress() const;
  [[noreturn]] void give_up();

  const Vessel& vessel_;
  const FlowCase& case_;
  const FlowOptions& options_;
  JobRun& run_;
  double longest_step_;
  Device& device_;
  std::optional<FlowCheckpoint> checkpoint_;
  std::optional<BloodFlow> flow_;
  std::int64_t resumed_steps_ = 0;
  std::int64_t timed_steps_ = 0;
  double seconds_ = 0;
};

}  // namespace voxphys
