#include "summary.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "job/result_text.hpp"
#include "parosol.hpp"

namespace voxphys::cli {
namespace {

using Cells = std::vector<std::vector<std::string>>;

/// Keys that say little beside another, and that key.
constexpr std::array<std::pair<const char*, const char*>, 7> kImplied{{
    {"axis", "test"},
    {"strain_energy_N_mm", "axis"},
    {"failure_factor", "axis"},
    {"section_mm2", "apparent_modulus_MPa"},
    {"height_mm", "size_mm"},
    {"dropped_pieces", "dropped_voxels"},
    {"estimated_error", "iterations"},
}};

bool is_shown(const Json& result, const std::string& key, const Json& value) {
  // In a test's result, null marks the keys that another kind of test fills.
  if (value.is_null() ? result.contains("test") : value.empty()) return false;
  if (key == "trimmed_slices" && value == 0) return false;
  if (key == "precision" && result.contains("gflops")) return true;
  return !is_bookkeeping(key) && std::ranges::none_of(kImplied, [&](const auto& pair) {
    return key == pair.first && result.contains(pair.second);
  });
}

/// A row's last cell does not widen its column, so a message can run on.
std::string aligned(const Cells& cells, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : cells) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : cells) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    if (!row.empty()) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

/// A table with more heads than rows is turned on its side.
Cells narrow(const Cells& cells) {
  if (cells.front().size() <= std::max<std::size_t>(5, cells.size())) return cells;
  Cells turned(cells.front().size());
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
  }
  return turned;
}

/// In a list of objects, means speak for their deviations and maxima.
Json without_spreads(Json value) {
  if (!value.is_array()) return value;
  for (Json& item : value) {
    const Json whole = item;
    for (const auto& [key, unused] : whole.items()) {
      if (!key.starts_with("mean_")) continue;
      for (const char* spread : {"sd", "max"}) item.erase(spread + key.substr(4));
    }
  }
  return value;
}

/// What follows a value on its line.
std::string remark_on(const Json& result, const std::string& key) {
  if (key == "test" && result.contains("axis")) return ", along " + value_text(result["axis"]);
  if (key == "pieces" && result.contains("elements") && result[key] > 1) {
    return " separate bones, tested together";
  }
  return "";
}

/// The findings, then the tables, then from `elements` on the model.
std::string findings(const Json& result) {
  std::array<Cells, 2> lines;
  std::string tables;
  bool on_model = false;
  for (const auto& [key, value] : result.items()) {
    on_model |= key == "elements";
    if (!is_shown(result, key, value)) continue;
    const auto [label, unit] = caption_of(key);
    if (const Cells cells = table_cells(without_spreads(value)); !cells.empty()) {
      tables += fmt::format("\n{}{}\n{}", label, unit.empty() ? "" : " (" + unit + ")",
                            aligned(narrow(cells), "  "));
      continue;
    }
    lines[on_model ? 1 : 0].push_back(
        {fmt::format("{:<22}", label), quantity_text(key, value) + remark_on(result, key)});
  }
  std::string text = aligned(lines[0], "") + tables;
  if (!lines[1].empty()) text += "\n" + aligned(lines[1], "");
  return text.starts_with('\n') ? text.substr(1) : text;
}

/// Each scan with the first few numbers of its result, or its reason.
std::string study_rows(const Json& rows) {
  constexpr std::size_t kNumbers = 3;
  std::vector<std::string> keys;
  Cells cells{{"Scan"}};
  for (const Json& row : rows) {
    if (!row.contains("result")) {
      cells.push_back({row["scan"], "failed: " + row.value("reason", "")});
      continue;
    }
    const Json& result = row["result"];
    if (keys.empty()) {
      for (const auto& [key, value] : result.items()) {
        if (keys.size() == kNumbers || value.is_string() || !is_shown(result, key, value)) continue;
        keys.push_back(key);
        cells.front().push_back(caption_of(key).label);
      }
    }
    auto& line = cells.emplace_back(1, row["scan"].get<std::string>());
    for (const std::string& key : keys)
      line.push_back(quantity_text(key, result.value(key, Json())));
  }
  return aligned(cells, "");
}

std::string footer(const Json& result) {
  std::string text;
  for (const Json& note : result.value("notes", Json::array())) {
    text += "Note: " + value_text(note) + "\n";
  }
  if (!result.value("device", "").empty()) {
    text += fmt::format("Took {:.2f} s on {}.\n", result["seconds"].get<double>(),
                        value_text(result["device"]));
  }
  if (const std::string energy = energy_text(result); !energy.empty()) text += energy + "\n";
  if (const Json out = result["options"].value("out", Json()); out.is_string()) {
    std::filesystem::path main = out.get<std::string>();
    for (const Json& file : result.value("files", Json::array())) {
      if (file == "report.html" || file == "study.csv") main /= file.get<std::string>();
    }
    text += fmt::format("Results: {}\n", main.string());
  }
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string summarise(const Json& result) {
  if (result.contains("scans")) return study_rows(result["scans"]) + footer(result);
  return findings(result) + footer(result) + parosol_lines(result);
}

}  // namespace voxphys::cli
