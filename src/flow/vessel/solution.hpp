// What is left of a flow once its lattice is gone: its numbers, and all that its outputs need.
#pragma once

#include "flow/vessel/ends.hpp"
#include "flow/vessel/time_loop.hpp"

namespace voxphys::physics::flow {

/// Only the first rank has the cells' values and the series.
struct FlowSolution {
  VesselModel model;
  Waveform inflow = Waveform();
  /// The surface that the loads lie on.
  Surface wall = {};
  /// They are empty unless a cycle is whole.
  ShearIndices indices = {};
  std::shared_ptr<const FlowFrame> last = {};
  /// The frames that lead up to the last one, and where they are.
  std::vector<FrameStamp> series = {};
  const FrameStore* frames = nullptr;
  /// It holds the frames of a solution that outlives its run.
  std::unique_ptr<FrameStore> own_frames = {};

  /// Returns null if that frame of the series is lost.
  std::shared_ptr<const FlowFrame> frame_at(const FrameStamp& stamp) const {
    return frames->find(stamp, wall.points.size());
  }
  /// Copies the series into a store that the solution then owns. Returns how many frames are lost.
  std::int64_t move_frames_to(std::unique_ptr<FrameStore> store);
  /// The earliest frame with the highest inflow, or the last one if none exceeds it.
  std::shared_ptr<const FlowFrame> peak_frame() const;
};

/// Fills in the solution from a loop that has ended, and returns its numbers. This is collective.
/// `with_cells` says whether the last frame is to be sampled, and `is_root` whether it is kept.
FlowResult evaluate(TimeLoop& loop, FlowSolution& solution, bool with_cells, bool is_root);

}  // namespace voxphys::physics::flow
