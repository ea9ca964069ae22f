#include "heat/problem/history.hpp"

#include <algorithm>

#include "heat/voxel/time_history.hpp"

namespace voxphys::physics::heat {

std::vector<HeatProbe> probes_at(const std::vector<double>& coordinates) {
  if (coordinates.size() % 3 != 0) throw InputError("`probe` takes three numbers, X,Y,Z");
  std::vector<HeatProbe> probes;
  for (std::size_t i = 0; i < coordinates.size(); i += 3) {
    probes.push_back({fmt::format("probe {}", i / 3 + 1),
                      {coordinates[i], coordinates[i + 1], coordinates[i + 2]}});
  }
  return probes;
}

void append(HeatHistory& history, double time, double minimum, double maximum,
            std::span<const double> at_probes) {
  history.times.push_back(time);
  history.min_temperatures.push_back(minimum);
  history.max_temperatures.push_back(maximum);
  for (std::size_t i = 0; i < history.probes.size(); ++i) {
    history.probes[i].temperatures.push_back(at_probes[i]);
  }
}

void take_extremes(HeatResult& result) {
  const HeatHistory& history = result.history;
  result.min_temperature = history.min_temperatures.back();
  result.max_temperature = history.max_temperatures.back();
  if (history.is_transient()) result.peak_temperature = std::ranges::max(history.max_temperatures);
}

bool FrameSchedule::is_due(double time) const {
  if (intervals_ == 0) return false;
  const auto ended = [&](double at) { return intervals_ended(at / duration_, intervals_); };
  return !last_time_ || (duration_ > 0 && ended(time) > ended(*last_time_));
}

}  // namespace voxphys::physics::heat
