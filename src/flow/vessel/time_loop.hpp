// Steps a flow until it settles or the user's limit is met, with checkpoints and retries.
#pragma once

#include "flow/vessel/blood_flow.hpp"
#include "flow/vessel/frames.hpp"

namespace voxphys::physics::flow {

/// What the user has fixed. The rest is chosen.
struct RunLimits {
  std::optional<std::int64_t> steps = {};
  std::optional<std::int64_t> cycles = {};
  /// In s.
  std::optional<double> time_step = {};
};

/// The longest time step of a run's first attempt, in s.
double first_time_step(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits);

/// The steps of the start and two rounds. Throws an InputError if no machine could take them.
double expected_steps(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits);

/// The host memory that a run needs beside its lattice, if it keeps so many frames there.
double work_space_bytes(const Vessel& vessel, const FlowCase& flow, int cell_frames,
                        int wall_frames);

/// Where a run's state outlasts the process. Every call is collective.
class RestartStore {
 public:
  struct Saved {
    /// The argument that the flow was constructed with.
    double longest_step;
    std::int64_t steps;
  };

  virtual ~RestartStore() = default;

  /// Tells of the stored state, if there is one. restore() or remove() follows.
  virtual std::optional<Saved> find_state() = 0;
  /// Whether a run has already given its results from this place.
  virtual bool has_results() const = 0;
  virtual void restore(BloodFlow& flow) = 0;
  virtual bool is_due() const = 0;
  virtual void save(BloodFlow& flow, double longest_step) = 0;
  virtual void remove() = 0;
};

/// Every call is collective.
class TimeLoop {
 public:
  /// All of this must outlive the loop.
  struct Context {
    Device& device;
    Communicator& ranks;
    Monitor& monitor;
    /// It is called with "setup" and with "solve", as each of them ends.
    std::function<void(const std::string&)> end_stage;
    /// Either may be null.
    RestartStore* restarts;
    FrameStore* frames;
  };

  /// The vessel and the case must outlive the loop.
  TimeLoop(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits, Context context);

  /// Throws a ConvergenceError if the flow is unstable, or never settles and no limit is given.
  void solve();

  // These follow solve().
  BloodFlow& flow() { return *flow_; }
  std::int64_t resumed_steps() const { return resumed_steps_; }
  /// Millions of cell updates in a second, with the openings and the wall's means.
  double mflups() const;
  /// The frames of the last cycle that went to the store, in order and short of the present state.
  std::vector<FrameStamp> series() const;

 private:
  void start(bool resumes);
  std::optional<Runaway> follow();
  void keep_frame_if_due();
  std::int64_t last_step() const;
  std::int64_t frame_samples() const;
  void show_progress() const;
  [[noreturn]] void give_up();

  const Vessel& vessel_;
  const FlowCase& case_;
  RunLimits limits_;
  Context context_;
  double longest_step_;
  std::optional<BloodFlow> flow_;
  std::int64_t resumed_steps_ = 0;
  std::int64_t timed_steps_ = 0;
  double seconds_ = 0;
};

}  // namespace voxphys::physics::flow
