#include "heat/commands/heat_result.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "heat/voxel/voxel_course.hpp"
#include "io/table/spreadsheet.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"

namespace voxphys {
namespace {

/// More curves than this could not be told apart.
constexpr std::size_t kMostChartedProbes = 6;

std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : fmt::format("{} ({})", name, unit);
}

std::string time_key(const HeatResult& result) {
  return result.time_unit.empty() ? "time" : "time_" + result.time_unit;
}

std::string history_table(const HeatResult& result) {
  const HeatHistory& history = result.history;
  std::string text = time_key(result) + ",min_temperature,max_temperature";
  for (const Probe& probe : history.probes) text += "," + text_cell(probe.name);
  const auto end = std::back_inserter(text);
  for (std::size_t i = 0; i < history.times.size(); ++i) {
    fmt::format_to(end, "\n{:.12g},{:.9g},{:.9g}", history.times[i], history.least[i],
                   history.greatest[i]);
    for (const Probe& probe : history.probes) fmt::format_to(end, ",{:.9g}", probe.temperatures[i]);
  }
  return text + "\n";
}

void add_history_charts(Page& page, const HeatResult& result) {
  const HeatHistory& history = result.history;
  if (history.times.size() < 2) return;
  Chart extremes{
      with_unit("Time", result.time_unit), with_unit("Temperature", result.temperature_unit), {}};
  Chart probes = extremes;
  extremes.series = {{"highest", history.times, history.greatest},
                     {"lowest", history.times, history.least}};
  std::vector<Figure> figures{{"history.png", "The highest and lowest temperature in the model.",
                               [&] { return draw_chart(extremes); }}};
  for (const Probe& probe : history.probes) {
    if (probes.series.size() == kMostChartedProbes) break;
    probes.series.push_back({probe.name, history.times, probe.temperatures});
  }
  if (!probes.series.empty()) {
    figures.push_back({"probes.png",
                       probes.series.size() == history.probes.size()
                           ? "The temperature at each probe."
                           : "The temperature at the first probes. history.csv has all.",
                       [&] { return draw_chart(probes); }});
  }
  page.add_heading("History");
  page.add_figures(figures);
}

void add_temperatures(Json& json, const HeatResult& result) {
  const HeatHistory& history = result.history;
  const bool is_transient = history.times.size() > 1;
  json["min_temperature"] = history.least.back();
  json["max_temperature"] = history.greatest.back();
  if (is_transient) json["peak_temperature"] = std::ranges::max(history.greatest);
  if (!result.temperature_unit.empty()) json["temperature_unit"] = result.temperature_unit;
  if (is_transient) json[time_key(result)] = history.times.back();
  Json& probes = json["probes"] = Json::array();
  for (const Probe& probe : history.probes) {
    Json& entry = probes.emplace_back();
    entry["name"] = probe.name;
    entry["position"] = probe.position;
    entry["temperature"] = probe.temperatures.back();
    if (is_transient) entry["peak_temperature"] = std::ranges::max(probe.temperatures);
  }
}

Json history_json(const HeatResult& result) {
  Json json;
  json[time_key(result)] = result.history.times;
  json["min_temperature"] = result.history.least;
  json["max_temperature"] = result.history.greatest;
  Json& probes = json["probes"] = Json::array();
  for (const Probe& probe : result.history.probes) probes.push_back(probe.temperatures);
  return json;
}

}  // namespace

std::vector<Probe> probes_at(const std::vector<double>& coordinates) {
  if (coordinates.size() % 3 != 0) throw InputError("--probe takes three numbers, X,Y,Z");
  std::vector<Probe> probes;
  for (std::size_t i = 0; i < coordinates.size(); i += 3) {
    probes.push_back({fmt::format("probe {}", i / 3 + 1),
                      {coordinates[i], coordinates[i + 1], coordinates[i + 2]}});
  }
  return probes;
}

void HeatHistory::add(double time, double min, double max, std::span<const double> at_probes) {
  times.push_back(time);
  least.push_back(min);
  greatest.push_back(max);
  for (std::size_t i = 0; i < probes.size(); ++i) probes[i].temperatures.push_back(at_probes[i]);
}

void to_json(Json& json, const HeatResult& result) {
  if (!result.history.times.empty()) add_temperatures(json, result);
  add_facts(json, result.findings);
  json["elements"] = result.elements;
  json["nodes"] = result.nodes;
  if (result.time_steps > 0) json["time_steps"] = result.time_steps;
  json["iterations"] = result.iterations;
  add_facts(json, result.model);
  if (result.history.times.size() > 1) json["history"] = history_json(result);
}

HeatSeries::HeatSeries(std::int64_t frames, double duration, JobRun& run)
    : run_(run), intervals_(run.writes() ? frames : 0), duration_(duration) {}

std::int64_t HeatSeries::passed(double time) const {
  return intervals_ended(time / duration_, intervals_);
}

bool HeatSeries::is_due(double time) const {
  if (intervals_ == 0) return false;
  return frames_.empty() || (duration_ > 0 && passed(time) > passed(frames_.back().time));
}

Path HeatSeries::add(double time, std::string_view ending) {
  frames_.push_back({time, fmt::format("temperature_{:04}.{}", frames_.size(), ending)});
  return run_.folder() != nullptr ? run_.folder()->file(frames_.back().file) : Path();
}

void HeatSeries::finish() {
  if (frames_.empty() || run_.folder() == nullptr) return;
  write_vtk_series(run_.folder()->file("temperature.pvd"), frames_);
}

void finish_heat(HeatResult& result, std::string_view subtitle,
                 const std::vector<std::string>& main_keys,
                 const std::function<void(Page&)>& add_pictures, JobRun& run) {
  if (run.folder() != nullptr && !result.history.times.empty()) {
    run.folder()->write_text("history.csv", history_table(result));
  }
  if (run.reports() && run.ranks().is_root()) {
    const Json json = result;
    std::vector<std::string> keys{"min_temperature", "max_temperature", "peak_temperature"};
    keys.insert(keys.end(), main_keys.begin(), main_keys.end());
    Page page = start_report("Heat", subtitle, json, keys, run);
    add_history_charts(page, result);
    add_pictures(page);
    write_report(page, json, run);
    run.end_stage("report");
  }
  run.finish(result);
}

}  // namespace voxphys
