// The folder from which a flow goes on after it was stopped. It also keeps the last cycle's frames,
// since nobody knows which cycle is the last until it has ended.
#pragma once

#include "flow/vessel/blood_flow.hpp"
#include "io/file/checked_file.hpp"

namespace voxphys {

struct FlowFrame {
  /// In s.
  double time;
  FlowField field;
  WallLoad wall;
};

/// The present state. Only the first rank gets the field.
FlowFrame frame_of(BloodFlow& flow, Communicator& ranks);

/// Of all that decides the course of a run, which its end does not.
std::uint64_t fingerprint(const Vessel& vessel, const FlowCase& flow, double longest_step);

/// All ranks make the same calls. The first writes, and all read.
class FlowCheckpoint {
 public:
  struct Saved {
    /// What the flow was constructed with.
    double longest_step;
    std::int64_t steps;
  };

  FlowCheckpoint(const Path& out, std::uint64_t identity, Communicator& ranks);
  FlowCheckpoint(const FlowCheckpoint&) = delete;
  FlowCheckpoint& operator=(const FlowCheckpoint&) = delete;
  /// Removes the frames unless there is a state to go with them.
  ~FlowCheckpoint();

  /// A state that is damaged or of another flow is an InputError, or with `overwrite` is removed.
  std::optional<Saved> find(bool overwrite) const;
  void restore(BloodFlow& flow) const;
  void save(BloodFlow& flow, double longest_step) const;
  void remove() const;

  /// Replaces the frame at this phase of the cycle.
  void keep_frame(int phase, BloodFlow& flow) const;
  /// On the first rank. Empty unless the frame at this phase is whole, and is of this step.
  std::optional<FlowFrame> frame(int phase, std::int64_t step, const BloodFlow& flow) const;

 private:
  Path frame_path(int phase) const;

  Path folder_;
  Path state_;
  FileLabel label_;
  Communicator& ranks_;
};

}  // namespace voxphys
