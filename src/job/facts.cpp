#include "job/facts.hpp"

#include <nlohmann/json.hpp>

#include "job/job_report.hpp"
#include "job/result_text.hpp"

namespace voxphys {
namespace {

/// Key endings and how they are printed. Longer endings come first.
constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::string_view>>({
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

void guess_units(Key& key) {
  for (const auto& [ending, unit] : kUnits) {
    if (key.unit.empty() && key.name.ends_with(ending)) key.unit = unit;
  }
  if (key.name == "history" || key.name == "curve") key.prominence = Prominence::kStored;
  for (Key& member : key.value.members) guess_units(member);
  for (Value& item : key.value.items) std::ranges::for_each(item.members, guess_units);
}

Key guessed_key(std::string_view name, const Json& value) {
  Key made = key(name, value_from(value), "", "");
  guess_units(made);
  return made;
}

}  // namespace

void add_facts(Json& json, const Facts& facts) {
  for (const Fact& fact : facts) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>)
            json[Json::json_pointer(fact.place)] = nullptr;
          else
            json[Json::json_pointer(fact.place)] = value;
        },
        fact.value);
  }
}

Keys keys_from_json(const std::function<void(Json&)>& fill, const Facts& facts) {
  Json json = Json::object();
  fill(json);
  add_facts(json, facts);
  return std::move(guessed_key("", json).value.members);
}

std::string value_text(const Json& value, int digits) {
  return value_text(guessed_key("", value), digits);
}

std::string quantity_text(std::string_view name, const Json& value) {
  return quantity_text(guessed_key(name, value));
}

Page start_report(std::string_view title, std::string_view subtitle, const Json& result,
                  const std::vector<std::string>& main_keys, JobRun& run) {
  run.kept().findings = keys_from_json([&](Json& json) { json = result; }, run.facts());
  for (Key& each : run.kept().findings) {
    if (std::ranges::count(main_keys, each.name) > 0) each.prominence = Prominence::kFirst;
  }
  return start_report(title, subtitle, run);
}

void write_report(Page& page, const Json& /*result*/, JobRun& run) {
  write_report(page, run);
}

}  // namespace voxphys
