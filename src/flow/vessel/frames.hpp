// The states of a pulsatile flow that make its time series. Nobody knows which cycle is the last
// until it has ended, so each cycle's frames replace those of the one before.
#pragma once

#include <map>
#include <memory>

#include "flow/vessel/vessel_lattice.hpp"

namespace voxphys::physics::flow {

/// Tells a frame from all others, those of a run with another time step included.
struct FrameStamp {
  /// The frame's number within its cycle.
  int phase = 0;
  std::int64_t step = 0;
  /// In s.
  double time_step = 0;
  double time = 0;
};

struct FlowFrame {
  FrameStamp stamp;
  FlowField field;
  WallLoad wall;
};

/// Takes the present state. This is collective, and the field is empty where it is not `wanted`.
FlowFrame frame_of(VesselLattice& flow, int phase, bool wanted);

/// Only the first rank calls these.
class FrameStore {
 public:
  virtual ~FrameStore() = default;

  /// Replaces the frame at the same phase.
  virtual void keep(FlowFrame frame) = 0;
  /// Returns null if the frame is lost.
  virtual std::shared_ptr<const FlowFrame> find(const FrameStamp& stamp,
                                                std::size_t wall_points) const = 0;
};

class FramesInMemory final : public FrameStore {
 public:
  /// Without `keeps_cells` only the frames at the peak inflow keep their cells, for streamlines.
  FramesInMemory(Waveform inflow, bool keeps_cells)
      : inflow_(std::move(inflow)), keeps_cells_(keeps_cells) {}

  void keep(FlowFrame frame) override;
  std::shared_ptr<const FlowFrame> find(const FrameStamp& stamp,
                                        std::size_t wall_points) const override;

 private:
  Waveform inflow_;
  bool keeps_cells_;
  std::map<int, std::shared_ptr<FlowFrame>> by_phase_;
};

}  // namespace voxphys::physics::flow
