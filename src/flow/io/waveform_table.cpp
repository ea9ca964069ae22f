#include "flow/io/waveform_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/file/bytes.hpp"
#include "io/table/table.hpp"

namespace voxphys::physics::flow {
namespace {

constexpr std::string_view kFlowUnit = "mL/s";
/// A speed or a mass flow gives only the shape.
constexpr std::string_view kShapeUnits = "mL/s,m/s,kg/s,1";

/// Products of a few numbers stay finite within these limits.
constexpr double kMaxNumber = 1e30;
constexpr double kMinPeriod = 1e-12;
/// The last row repeats the first if their flows agree to this share of the range.
constexpr double kSameFlow = 1e-4;
/// Times and sizes that agree to this share differ only by round-off.
constexpr double kRoundOff = 1e-9;
/// A mean below this share of the peak counts as zero, and cannot be scaled.
constexpr double kNoMean = 1e-3;
/// In s, from a mouse to a resting horse. The same beats in ms lie outside this range.
constexpr double kShortestBeat = 0.05;
constexpr double kLongestBeat = 5;

/// Only the heading of the time has a fixed name.
std::vector<Column> time_columns(const std::vector<std::string>& headings) {
  static const Term kTime{
      "time",
      "t,time,times,phase,tt,tovert,tperiod,toverperiod,timett,timeovert,timeoverperiod,phasett",
      "s"};
  return columns_of(headings, {&kTime, 1});
}

/// The flow may have any name. A lone letter in it, as in "ICA L", is no unit.
Column flow_column(const std::string& heading) {
  Column column{"flow", kShapeUnits};
  for (const UnitMention& each : find_units(heading)) {
    if (each.unit.size() > 1) column.unit = each.unit;
    if (fit_unit(column.unit, kShapeUnits)) break;
  }
  return column;
}

std::size_t find_flow(const Path& path, const std::vector<std::string>& headings,
                      std::size_t time) {
  if (headings.size() == 2) return 1 - time;
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::vector<std::string> words = words_of(headings[column]);
    if (words.empty() || is_among(words.back(), "unit,units")) continue;
    if (fit_unit(flow_column(headings[column]).unit, kFlowUnit) ||
        is_among(words[0], "q,flow,inflow")) {
      found.push_back(column);
    }
  }
  if (found.size() != 1) {
    refuse(path, "has {} columns of flow, with a heading such as flow_mL_per_s. It needs one",
           found.size());
  }
  return found[0];
}

struct PointColumns {
  std::size_t time, flow;
};

PointColumns find_columns(const Path& path, const Sheet& sheet) {
  const std::vector<Column> times = time_columns(sheet.heading.cells);
  const std::size_t time = std::ranges::find_if(times, &Column::holds_numbers) - times.begin();
  return {time, find_flow(path, sheet.heading.cells, time)};
}

Sheet waveform_sheet(const Path& path, std::string_view text) {
  std::optional<Sheet> sheet = parse_sheet(path, text, [](const SheetRow& row) {
    return row.cells.size() > 1 &&
           std::ranges::any_of(time_columns(row.cells), &Column::holds_numbers);
  });
  if (!sheet) {
    refuse(path,
           "no row has the headings of a waveform, such as 'time_s,flow_mL_per_s', between commas, "
           "semicolons or tabs");
  }
  return std::move(*sheet);
}

/// Reads the rows as they stand, and leaves the period open.
WaveformTable read_points(const Path& path, const Sheet& sheet) {
  const std::vector<std::string>& headings = sheet.heading.cells;
  const auto [time, flow] = find_columns(path, sheet);
  std::vector<Column> columns(headings.size());
  columns[time] = time_columns(headings)[time];
  columns[flow] = flow_column(headings[flow]);
  WaveformTable table;
  std::string_view flow_unit;
  for (const TableRow& row : read_rows(path, sheet, columns)) {
    const auto [when, much] = std::pair(row.value(time), row.value(flow));
    if (!when || !much) refuse(path, "{}: it has no {}", row.place, when ? "flow" : "time");
    if (std::max(std::abs(when->number), std::abs(much->number)) > kMaxNumber) {
      refuse(path, "{}: its numbers are too large", row.place);
    }
    if (!table.times.empty() && when->number <= table.times.back()) {
      refuse(path, "{}: its time is not later than that of the row before", row.place);
    }
    if (flow_unit.empty()) flow_unit = much->unit;
    if (!much->unit.empty() && much->unit != flow_unit) {
      refuse(path, "{}: its flow is another quantity than those before", row.place);
    }
    table.times.push_back(when->number);
    table.flows.push_back(much->number);
    table.has_time_unit = table.has_time_unit || !when->unit.empty();
  }
  table.has_flow_unit = flow_unit == kFlowUnit;
  return table;
}

/// Lets the times start at 0, and finds the period.
WaveformTable as_cycle(const Path& path, WaveformTable table) {
  if (table.times.size() < 3) refuse(path, "a waveform needs three rows or more");
  const double start = table.times[0];
  for (double& each : table.times) each -= start;
  const auto [low, high] = std::ranges::minmax(table.flows);
  table.period = table.times.back();
  if (std::abs(table.flows.back() - table.flows[0]) <= kSameFlow * (high - low)) {
    table.times.pop_back();
    table.flows.pop_back();
  } else {
    table.period += table.period / static_cast<double>(table.times.size() - 1);
  }
  const auto are_too_near = [&](double one, double next) {
    return next - one <= kRoundOff * table.period;
  };
  if (std::ranges::adjacent_find(table.times, are_too_near) != table.times.end() ||
      are_too_near(table.times.back(), table.period) || table.period < kMinPeriod) {
    refuse(path, "two of its times are all but equal");
  }
  return table;
}

Waveform scaled(WaveformTable table, double factor, double period) {
  for (double& flow : table.flows) flow *= factor;
  for (double& time : table.times) time *= period / table.period;
  return {std::move(table.times), std::move(table.flows), period};
}

double mean_of(const WaveformTable& table) {
  return Waveform(table.times, table.flows, table.period).mean();
}

/// The cycle in the file's own units, if all its cells are bare numbers.
std::optional<WaveformTable> typed_cycle(const Path& path, const Sheet& sheet) {
  const auto [time, flow] = find_columns(path, sheet);
  SheetNumbers numbers(sheet.separator);
  for (const SheetRow& row : sheet.rows) {
    for (const std::string& cell : row.cells) numbers.observe(cell);
  }
  WaveformTable table;
  try {
    for (const SheetRow& row : sheet.rows) {
      if (std::max(time, flow) >= row.cells.size()) return std::nullopt;
      const auto when = numbers.parse(row.cells[time]);
      const auto much = numbers.parse(row.cells[flow]);
      if (!when || !much) return std::nullopt;
      table.times.push_back(*when);
      table.flows.push_back(*much);
    }
    return as_cycle(path, std::move(table));
  } catch (const InputError&) {
    // The table is sound only with its units, so no run has read it without them.
    return std::nullopt;
  }
}

/// The size of a unit, computed as a volume in mL over a time in s, that is all but this ratio.
std::optional<double> unit_near(double ratio) {
  constexpr std::array kMillilitres{1.0, 1e-3, 1e3, 1e6};
  constexpr std::array kSeconds{1.0, 1e-3, 60.0};
  for (const double seconds : kSeconds) {
    if (std::abs(seconds / ratio - 1) < kRoundOff) return seconds;
    for (const double volume : kMillilitres) {
      if (std::abs(volume / seconds / ratio - 1) < kRoundOff) return volume / seconds;
    }
  }
  return std::nullopt;
}

/// See WaveformFile::unrounded.
std::optional<Waveform> unrounded_waveform(const Path& path, const Sheet& sheet,
                                           const WaveformTable& converted,
                                           std::optional<double> mean,
                                           std::optional<double> period) {
  const std::optional<WaveformTable> typed = typed_cycle(path, sheet);
  if (!typed || (typed->times == converted.times && typed->flows == converted.flows))
    return std::nullopt;
  const auto seconds = unit_near(converted.period / typed->period);
  if (!period && seconds) period = typed->period * *seconds;
  const std::optional<double> factor =
      mean ? *mean / mean_of(*typed)
           : unit_near(std::ranges::max(converted.flows) / std::ranges::max(typed->flows));
  if (!period || !factor) return std::nullopt;
  return scaled(*typed, *factor, *period);
}

}  // namespace

WaveformTable parse_waveform(const Path& path, std::string_view text) {
  return as_cycle(path, read_points(path, waveform_sheet(path, text)));
}

WaveformFile read_waveform(const Path& path, std::optional<double> mean,
                           std::optional<double> period) {
  const Sheet sheet = waveform_sheet(path, read_table_text(path, "a waveform"));
  const WaveformTable table = as_cycle(path, read_points(path, sheet));
  if (!table.has_flow_unit && !mean) {
    refuse(path,
           "its flows have no unit. Give `mean_inflow` in mL/s for a normalised waveform, or a "
           "heading such as flow_mL_per_s");
  }
  const Waveform shape(table.times, table.flows, table.period);
  if (!(shape.peak() > 0) || !(shape.mean() >= (mean ? kNoMean : -kNoMean) * shape.peak())) {
    refuse(path, "its mean flow is {:.3g}. Flow into the vessel must be positive", shape.mean());
  }
  const bool guesses_seconds = !period && !table.has_time_unit;
  if (guesses_seconds && (table.period < kShortestBeat || table.period > kLongestBeat)) {
    refuse(path, "its times name no unit. Head them time_s or time_ms, or give `period`");
  }
  WaveformFile file{scaled(table, mean ? *mean / shape.mean() : 1, period.value_or(table.period)),
                    unrounded_waveform(path, sheet, table, mean, period)};
  if (guesses_seconds) file.notes = {"The waveform's times name no unit, and were read in s."};
  return file;
}

}  // namespace voxphys::physics::flow
