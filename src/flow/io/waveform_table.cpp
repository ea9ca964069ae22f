#include "flow/io/waveform_table.hpp"

#include <algorithm>
#include <cmath>

#include "io/file/fields.hpp"
#include "io/table/table.hpp"

namespace voxphys {
namespace {

constexpr std::string_view kFlowUnit = "mL/s";
/// A speed or a mass flow gives only the shape.
constexpr std::string_view kShapeUnits = "mL/s,m/s,kg/s,1";

/// Of the headings, only those of the time name something.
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

/// All but the period.
WaveformTable read_points(const Path& path, const Sheet& sheet) {
  const std::vector<std::string>& headings = sheet.heading.cells;
  const std::vector<Column> times = time_columns(headings);
  const std::size_t time = std::ranges::find_if(times, &Column::holds_numbers) - times.begin();
  const std::size_t flow = find_flow(path, headings, time);
  std::vector<Column> columns(headings.size());
  columns[time] = times[time];
  columns[flow] = flow_column(headings[flow]);
  WaveformTable table;
  std::string_view flow_unit;
  for (const TableRow& row : read_rows(path, sheet, columns)) {
    const auto [when, much] = std::pair(row.value(time), row.value(flow));
    if (!when || !much) refuse(path, "{}: it has no {}", row.place, when ? "flow" : "time");
    if (std::max(std::abs(when->number), std::abs(much->number)) > 1e30) {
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

}  // namespace

WaveformTable parse_waveform(const Path& path, std::string_view text) {
  const std::optional<Sheet> sheet = parse_sheet(path, text, [](const SheetRow& row) {
    return row.cells.size() > 1 &&
           std::ranges::any_of(time_columns(row.cells), &Column::holds_numbers);
  });
  if (!sheet) {
    refuse(path,
           "no row has the headings of a waveform, such as 'time_s,flow_mL_per_s', between commas, "
           "semicolons or tabs");
  }
  WaveformTable table = read_points(path, *sheet);
  if (table.times.size() < 3) refuse(path, "a waveform needs three rows or more");
  const double start = table.times[0];
  for (double& each : table.times) each -= start;
  const auto [low, high] = std::ranges::minmax(table.flows);
  table.period = table.times.back();
  if (std::abs(table.flows.back() - table.flows[0]) <= 1e-4 * (high - low)) {
    table.times.pop_back();
    table.flows.pop_back();
  } else {
    table.period += table.period / static_cast<double>(table.times.size() - 1);
  }
  const auto are_too_near = [&](double one, double next) {
    return next - one <= 1e-9 * table.period;
  };
  if (std::ranges::adjacent_find(table.times, are_too_near) != table.times.end() ||
      are_too_near(table.times.back(), table.period) || table.period < 1e-12) {
    refuse(path, "two of its times are all but equal");
  }
  return table;
}

}  // namespace voxphys
