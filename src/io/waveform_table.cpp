#include "io/waveform_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/fields.hpp"
#include "io/spreadsheet.hpp"

namespace voxphys {
namespace {

using Words = std::vector<std::string>;

/// "Q (cm³/s)" and "q_cm^3_per_s" both give q, cm3 and s.
Words words_of(std::string_view heading) {
  std::string text = lower_case(heading);
  for (const auto& [from, to] :
       {std::pair{"³", "3"}, {"µ", "u"}, {"μ", "u"}, {"^", ""}, {"**", ""}}) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;) {
      text.replace(at, std::strlen(from), to);
    }
  }
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  Words words;
  for (const std::string_view word : split(text, " ")) {
    if (!is_among(word, "per,in")) words.emplace_back(word);
  }
  return words;
}

std::optional<double> seconds_in(std::string_view word) {
  if (is_among(word, "s,sec,secs,second,seconds")) return 1;
  if (is_among(word, "ms,msec,millisecond,milliseconds")) return 1e-3;
  if (is_among(word, "min,minute,minutes")) return 60;
  return std::nullopt;
}

std::optional<double> ml_in(std::string_view word) {
  if (is_among(word, "ml,cc,ccm,cm3")) return 1;
  if (is_among(word, "ul,mm3")) return 1e-3;
  if (is_among(word, "l,litre,litres,liter,liters")) return 1e3;
  if (word == "m3") return 1e6;
  return std::nullopt;
}

std::optional<double> flow_unit(const std::string& heading) {
  const Words words = words_of(heading);
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto [ml, seconds] = std::pair{ml_in(words[i - 1]), seconds_in(words[i])};
    if (ml && seconds) return *ml / *seconds;
  }
  return std::nullopt;
}

bool names_time(const std::string& heading) {
  const Words words = words_of(heading);
  return !words.empty() && is_among(words[0], "t,time,times,phase") &&
         std::all_of(words.begin() + 1, words.end(), [](const std::string& word) {
           return seconds_in(word) || is_among(word, "t,over,period");
         });
}

std::size_t flow_column(const Path& path, const Words& headings, std::size_t time) {
  if (headings.size() == 2) return 1 - time;
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const Words words = words_of(headings[column]);
    if (flow_unit(headings[column]) || (!words.empty() && is_among(words[0], "q,flow,inflow"))) {
      found.push_back(column);
    }
  }
  if (found.size() != 1) {
    refuse(path, "has {} columns of flow, with a heading such as flow_mL_per_s. It needs one",
           found.size());
  }
  return found[0];
}

void read_rows(const Path& path, const Sheet& sheet, std::size_t time, std::size_t flow,
               WaveformTable& table) {
  SheetNumbers numbers(sheet.separator);
  for (const SheetRow& row : sheet.rows) {
    for (const std::string& cell : row.cells) numbers.observe(cell);
  }
  for (const SheetRow& row : sheet.rows) {
    const auto number = [&](std::size_t column) {
      const std::string cell = column < row.cells.size() ? row.cells[column] : "";
      const auto value = numbers.parse(cell);
      if (!value || std::abs(*value) > 1e30) throw InputError("'{:.40}' is no number", cell);
      return *value;
    };
    try {
      if (row.cells.size() > sheet.heading.cells.size()) {
        throw InputError("it has more cells than there are headings");
      }
      if (!table.times.empty() && number(time) <= table.times.back()) {
        throw InputError("its time is not later than that of the row before");
      }
      table.times.push_back(number(time));
      table.flows.push_back(number(flow));
    } catch (const InputError& error) {
      refuse(path, "row {}: {}", row.number, error.what());
    }
  }
}

}  // namespace

WaveformTable parse_waveform(const Path& path, std::string_view text) {
  const std::optional<Sheet> sheet = parse_sheet(path, text, [](const SheetRow& row) {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, names_time);
  });
  if (!sheet) {
    refuse(path,
           "no row has the headings of a waveform, such as 'time_s,flow_mL_per_s', between commas, "
           "semicolons or tabs");
  }
  const Words& headings = sheet->heading.cells;
  const std::size_t time = std::ranges::find_if(headings, names_time) - headings.begin();
  const std::size_t flow = flow_column(path, headings, time);
  WaveformTable table{.seconds = seconds_in(words_of(headings[time]).back()),
                      .ml_per_s = flow_unit(headings[flow])};
  read_rows(path, *sheet, time, flow, table);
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
