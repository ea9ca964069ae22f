#include "flow/vessel/frames.hpp"

namespace voxphys::physics::flow {

FlowFrame frame_of(VesselLattice& flow, int phase, bool wanted) {
  return {.stamp = {phase, flow.steps(), flow.units().seconds, flow.time()},
          .field = flow.field(1, wanted),
          .wall = flow.wall_load()};
}

void FramesInMemory::keep(FlowFrame frame) {
  const FrameStamp stamp = frame.stamp;
  // A run that starts again with a shorter step leaves frames of the first attempt.
  std::erase_if(by_phase_,
                [&](const auto& each) { return each.second->stamp.time_step != stamp.time_step; });
  by_phase_[stamp.phase] = std::make_shared<FlowFrame>(std::move(frame));
  if (keeps_cells_) return;
  // The inflow at one phase differs by round-off from cycle to cycle, which may decide a tie.
  constexpr double kRoundOff = 1e-9;
  double highest = inflow_(stamp.time);
  for (const auto& [phase, kept] : by_phase_)
    highest = std::max(highest, inflow_(kept->stamp.time));
  for (const auto& [phase, kept] : by_phase_) {
    if (inflow_(kept->stamp.time) < highest - kRoundOff * inflow_.peak()) kept->field = FlowField{};
  }
}

std::shared_ptr<const FlowFrame> FramesInMemory::find(const FrameStamp& stamp,
                                                      std::size_t /*wall_points*/) const {
  const auto found = by_phase_.find(stamp.phase);
  if (found == by_phase_.end() || found->second->stamp.step != stamp.step) return nullptr;
  return found->second;
}

}  // namespace voxphys::physics::flow
