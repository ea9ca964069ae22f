// The folder from which a flow goes on after it was stopped: its state, and the last cycle's
// frames.
#pragma once

#include "flow/vessel/time_loop.hpp"
#include "job/checkpoint.hpp"

namespace voxphys::physics::flow {

class FlowCheckpoint final : public RestartStore, public FrameStore {
 public:
  /// `out` is the job's output folder. Of the limits, only the time step belongs to the case.
  FlowCheckpoint(const Path& out, const Vessel& vessel, const FlowCase& flow,
                 const RunLimits& limits, const CheckpointPolicy& policy, Communicator& ranks);
  FlowCheckpoint(const FlowCheckpoint&) = delete;
  FlowCheckpoint& operator=(const FlowCheckpoint&) = delete;
  /// Removes the frames unless there is a state to go with them.
  ~FlowCheckpoint() override;

  /// Whether the folder holds a whole state of this very case. This is collective.
  bool matches() const { return state_.matches(); }

  std::optional<Saved> find_state() override;
  bool has_results() const override;
  void restore(BloodFlow& flow) override;
  bool is_due() const override { return state_.is_due(); }
  void save(BloodFlow& flow, double longest_step) override;
  void remove() override;

  void keep(FlowFrame frame) override;
  std::shared_ptr<const FlowFrame> find(const FrameStamp& stamp,
                                        std::size_t wall_points) const override;

 private:
  Path frame_path(int phase) const;

  Path folder_;
  Checkpoint state_;
  /// It stays open from find_state() to restore().
  std::unique_ptr<CheckedReader> reader_;
  std::int64_t cells_;
  bool is_root_;
};

}  // namespace voxphys::physics::flow
