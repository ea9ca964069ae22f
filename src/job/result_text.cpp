#include "job/result_text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace voxphys {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

/// Key endings and how they are printed. Longer endings come first.
constexpr auto kUnits = std::to_array<Spelling>({
    {"_kJ_per_mol_per_A", "kJ/(mol A)"},
    {"_kJ_per_mol", "kJ/mol"},
    {"_A", "A"},
    {"_V", "V"},
    {"_e", "e"},
    {"_N_mm_per_rad", "N mm/rad"},
    {"_N_mm", "N mm"},
    {"_deg", "degrees"},
    {"_N_per_mm", "N/mm"},
    {"_MPa", "MPa"},
    {"_Pa", "Pa"},
    {"_ml_per_s", "mL/s"},
    {"_m_per_s", "m/s"},
    {"_mm", "mm"},
    {"_m2", "m2"},
    {"_mm2", "mm2"},
    {"_mm3", "mm3"},
    {"_W_per_m_K", "W/(m K)"},
    {"_W_per_m3", "W/m3"},
    {"_kg_per_m3", "kg/m3"},
    {"_J_per_kg_K", "J/(kg K)"},
    {"_W", "W"},
    {"_min", "min"},
    {"_GB_per_s", "GB/s"},
    {"_GB", "GB"},
    {"_KiB", "KiB"},
    {"_ns", "ns"},
    {"_dB", "dB"},
    {"_C", "C"},
    {"_J", "J"},
    {"_N", "N"},
    {"_per_s", "1/s"},
    {"_s", "s"},
});

constexpr auto kWords = std::to_array<Spelling>({{"youngs", "Young's"},
                                                 {"gpu", "GPU"},
                                                 {"gflops", "Gflop/s"},
                                                 {"cuda", "CUDA"},
                                                 {"opencl", "OpenCL"},
                                                 {"psnr", "PSNR"},
                                                 {"sed", "SED"},
                                                 {"wss", "WSS"},
                                                 {"tawss", "TAWSS"},
                                                 {"osi", "OSI"},
                                                 {"mflups", "MFLUPS"},
                                                 {"reynolds", "Reynolds"},
                                                 {"sd", "SD"},
                                                 {"mises", "Mises"}});

constexpr auto kBookkeeping = std::to_array<std::string_view>(
    {"command", "version", "format_version", "options", "history", "curve", "stage_seconds",
     "seconds", "device", "ranks", "threads", "precision", "notes", "files", "energy_J",
     "energy_is_estimate", "energy_sources", "checksums"});

std::string number_text(double number, int digits) {
  const double size = std::abs(number);
  const bool is_long = size >= std::pow(10, digits) - 0.5 && size < 1e9;
  return is_long ? fmt::format("{:.0f}", number) : fmt::format("{:.{}g}", number, digits);
}

std::vector<std::vector<std::string>> cells_of_objects(const Json& objects) {
  Json keys = Json::object();
  for (const Json& object : objects) keys.update(object);
  std::vector<std::vector<std::string>> cells(objects.size() + 1);
  for (const auto& [key, unused] : keys.items()) {
    const auto [label, unit] = caption_of(key);
    cells[0].push_back(unit.empty() ? label : fmt::format("{} ({})", label, unit));
    for (std::size_t i = 0; i < objects.size(); ++i) {
      cells[i + 1].push_back(objects[i].contains(key) ? value_text(objects[i][key]) : "");
    }
  }
  return cells;
}

}  // namespace

Caption caption_of(std::string_view key) {
  Caption caption;
  for (const auto& [ending, unit] : kUnits) {
    if (!key.ends_with(ending)) continue;
    key.remove_suffix(ending.size());
    caption.unit = unit;
    break;
  }
  for (std::size_t start = 0, end = 0; start < key.size(); start = end + 1) {
    end = std::min(key.find('_', start), key.size());
    const std::string_view word = key.substr(start, end - start);
    const auto* special = std::ranges::find(kWords, word, &Spelling::first);
    caption.label += start == 0 ? "" : " ";
    caption.label += special == kWords.end() ? word : special->second;
  }
  // Names of axes and components keep their case.
  if (key.size() > 2) caption.label[0] = static_cast<char>(std::toupper(caption.label[0]));
  return caption;
}

std::string value_text(const Json& value, int digits) {
  if (value.is_null()) return "unknown";
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return number_text(value.get<double>(), digits);
  if (value.is_number()) return value.dump();
  std::vector<std::string> items;
  for (const auto& [key, item] : value.items()) {
    items.push_back(value.is_object() ? caption_of(key).label + " " + quantity_text(key, item)
                                      : value_text(item, digits));
  }
  const bool is_nested = !value.empty() && value.front().is_structured();
  return fmt::format("{}", fmt::join(items, is_nested ? "; " : ", "));
}

std::string quantity_text(std::string_view key, const Json& value) {
  const std::string unit = caption_of(key).unit;
  return value_text(value) + (unit.empty() || value.is_null() ? "" : " " + unit);
}

std::string energy_text(const Json& result) {
  if (!result.contains("energy_J")) return {};
  return fmt::format("Energy to solution: {} J, {} {}.", value_text(result["energy_J"], 3),
                     result["energy_is_estimate"].get<bool>() ? "estimated from" : "measured by",
                     value_text(result["energy_sources"]));
}

bool is_bookkeeping(std::string_view key) {
  return std::ranges::find(kBookkeeping, key) != kBookkeeping.end();
}

std::vector<std::vector<std::string>> table_cells(const Json& value) {
  if (!value.is_structured() || value.empty()) return {};
  if (value.is_array() && !value.front().is_structured()) return {};
  if (value.is_array() && value.front().is_object()) return cells_of_objects(value);
  const bool is_short = value.size() <= 2 && std::ranges::all_of(value, &Json::is_number);
  if (value.is_object() && (is_short || value.begin().key().size() == 1)) return {};
  std::vector<std::vector<std::string>> cells(1);
  for (const auto& [key, item] : value.items()) {
    if (value.is_object()) {
      cells.push_back({caption_of(key).label, quantity_text(key, item)});
      continue;
    }
    auto& row = cells.emplace_back();
    for (const Json& entry : item) row.push_back(value_text(entry));
  }
  return cells;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace voxphys
