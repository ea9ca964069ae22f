#include "heat/commands/outputs.hpp"

#include "core/memory.hpp"
#include "heat/io/result_files.hpp"
#include "heat/report/history_charts.hpp"

namespace voxphys::physics::heat {
namespace {

/// Kept frames may take this share of the free memory. The rest is left for the fields and the
/// report, and for the caller.
constexpr double kKeptShare = 0.25;

}  // namespace

void TimeSeries::write_frame(const SeriesFrame& frame, const FrameWriter& write,
                             JobRun& run) const {
  write(run.folder() != nullptr ? run.folder()->file(frame.file) : Path());
}

void TimeSeries::add(double time, std::size_t bytes, FrameWriter write, JobRun& run) {
  const bool has_kept_all = kept_.size() == frames_.size();
  frames_.push_back({time, fmt::format("temperature_{:04}.{}", frames_.size(), ending_)});
  bytes_ += bytes;
  if (run.writes()) {
    run.end_stage("solve");
    write_frame(frames_.back(), write, run);
    awaits_list_ = true;
    run.end_stage("write");
  }
  if (!run.keeps() || !has_kept_all) return;
  if (!max_bytes_) max_bytes_ = kKeptShare * available_memory() / run.ranks().machine_size();
  if (run.ranks().reduced(bytes_ - *max_bytes_, Reduction::kMax) > 0) {
    kept_.clear();
  } else {
    kept_.push_back(std::move(write));
  }
}

void TimeSeries::write(JobRun& run) {
  if (frames_.empty() || !run.writes()) return;
  if (!std::exchange(awaits_list_, false)) {
    if (kept_.size() < frames_.size()) {
      throw ResourceError(
          "the time series of {} was too large to keep in memory. Give `out` in the call, which "
          "writes each frame as it comes, or fewer `frames`",
          format_bytes(bytes_));
    }
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      run.monitor().step("writing", 1.0 * i / frames_.size());
      write_frame(frames_[i], kept_[i], run);
    }
  }
  if (run.folder() != nullptr) write_vtk_series(run.folder()->file("temperature.pvd"), frames_);
}

void write_history(const HeatHistory& history, JobRun& run) {
  if (run.folder() != nullptr) run.folder()->write_text("history.csv", history_table(history));
}

void write_heat_report(std::string_view subtitle, const HeatHistory& history,
                       const std::function<void(Page&)>& add_pictures, JobRun& run) {
  if (!run.ranks().is_root()) return;
  Page page = start_report("Heat", subtitle, run);
  add_history_charts(page, history);
  add_pictures(page);
  write_report(page, run);
  run.end_stage("report");
}

}  // namespace voxphys::physics::heat
