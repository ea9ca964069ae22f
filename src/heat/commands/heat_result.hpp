// What `voxphys heat` finds and writes, for a deck and for a scan alike.
#pragma once

#include "io/vtk/vtk_series.hpp"
#include "job/facts.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

class Page;

struct Probe {
  /// Any text, such as "probe 1" or "node 17".
  std::string name;
  Vector3 position;
  /// One for each time of the history.
  std::vector<double> temperatures = {};
};

/// The probes that --probe gives, named "probe 1" and so on.
std::vector<Probe> probes_at(const std::vector<double>& coordinates);

/// Temperatures through time. A steady solution has one entry.
struct HeatHistory {
  std::vector<double> times, least, greatest;
  std::vector<Probe> probes;

  /// The extremes of the whole model, and a temperature for each probe.
  void add(double time, double min, double max, std::span<const double> at_probes);
};

struct HeatResult : Result {
  /// Empty for a deck, which has units of its own.
  std::string temperature_unit, time_unit;
  /// Its last entry gives min_temperature and max_temperature. It may be empty.
  HeatHistory history;
  /// Further keys: those that follow the temperatures, and those that follow the counts.
  Facts findings, model;
  std::int64_t nodes = 0;
  std::int64_t elements = 0;
  std::int64_t time_steps = 0;
  std::int64_t iterations = 0;
};

void to_json(Json& json, const HeatResult& result);

/// Chooses and lists the frames of temperature.pvd: the start, and then the first state at or after
/// the end of each of `frames` equal intervals. All ranks use it alike.
class HeatSeries {
 public:
  /// There are no frames if `frames` is 0, or if the job writes no files.
  HeatSeries(std::int64_t frames, double duration, JobRun& run);

  bool is_due(double time) const;
  /// Where the first rank is to write the frame, such as temperature_0003.vtu for the `ending` vtu.
  Path add(double time, std::string_view ending);
  /// Writes the list, if it has any frame.
  void finish();

 private:
  /// How many intervals have ended.
  std::int64_t passed(double time) const;

  JobRun& run_;
  std::int64_t intervals_;
  double duration_;
  std::vector<SeriesFrame> frames_;
};

/// Ends the job, on all ranks: writes history.csv, the report and result.json. The report has tiles
/// for the temperatures and `main_keys`, charts of the history, and what `add_pictures` adds, which
/// only the first rank calls, and only if there is a report.
void finish_heat(HeatResult& result, std::string_view subtitle,
                 const std::vector<std::string>& main_keys,
                 const std::function<void(Page&)>& add_pictures, JobRun& run);

}  // namespace voxphys
