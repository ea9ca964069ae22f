// What is recorded as time passes, on a deck and on a scan alike.
#pragma once

#include <span>

#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

/// Takes three coordinates for each probe, and names them "probe 1" and so on.
std::vector<HeatProbe> probes_at(const std::vector<double>& coordinates);

/// Appends the extremes of the whole model, and a temperature for each probe.
void append(HeatHistory& history, double time, double minimum, double maximum,
            std::span<const double> at_probes);

/// Sets the result's final extremes and its peak from its history.
void take_extremes(HeatResult& result);

/// Chooses the frames of a time series: the start, and then the first state at or after the end of
/// each of several equal intervals.
class FrameSchedule {
 public:
  /// With 0 intervals there are no frames.
  FrameSchedule(std::int64_t intervals, double duration)
      : intervals_(intervals), duration_(duration) {}

  bool is_due(double time) const;
  /// Records that the state at this time has become a frame.
  void take(double time) { last_time_ = time; }

 private:
  std::int64_t intervals_;
  double duration_;
  std::optional<double> last_time_;
};

}  // namespace voxphys::physics::heat
