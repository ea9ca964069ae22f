// The outputs that a deck and a scan share: the time series, the history and the report's frame.
#pragma once

#include "io/vtk/vtk_series.hpp"
#include "job/job_report.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

/// The frames of temperature.pvd. A run with a folder writes each as it comes, and a result that
/// can be saved later keeps them. All ranks make the same calls.
class TimeSeries {
 public:
  /// It owns the frame's values. The path is empty on all ranks but the first.
  using FrameWriter = std::function<void(const Path&)>;

  /// `ending` is that of the frames' files, such as vtu. If they come to more than `max_bytes` on
  /// any rank, none is kept. By default that is a quarter of the rank's share of the free memory.
  explicit TimeSeries(std::string ending, std::optional<double> max_bytes = {})
      : ending_(std::move(ending)), max_bytes_(max_bytes) {}

  /// The solving run calls this for each frame, whose values take so many bytes.
  void add(double time, std::size_t bytes, FrameWriter write, JobRun& run);
  /// Completes the series in the run's folder. Throws a ResourceError if it was too large to keep.
  void write(JobRun& run);

 private:
  void write_frame(const SeriesFrame& frame, const FrameWriter& write, JobRun& run) const;

  std::string ending_;
  std::optional<double> max_bytes_;
  std::vector<SeriesFrame> frames_;
  std::vector<FrameWriter> kept_;
  double bytes_ = 0;
  /// The solving run has written the frames to its folder, but not yet their list.
  bool awaits_list_ = false;
};

/// Writes history.csv, if the run has a folder.
void write_history(const HeatHistory& history, JobRun& run);

/// On the first rank, writes a report with charts of the history and what `add_pictures` adds.
void write_heat_report(std::string_view subtitle, const HeatHistory& history,
                       const std::function<void(Page&)>& add_pictures, JobRun& run);

}  // namespace voxphys::physics::heat
