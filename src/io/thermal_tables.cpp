#include "io/thermal_tables.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/fields.hpp"
#include "io/spreadsheet.hpp"

namespace voxphys {
namespace {

/// Headings as letters_of() leaves them: a spelling, and then one of the units.
struct Term {
  const char* name;
  const char* spellings;
  /// A lone comma allows a heading without a unit.
  const char* units;
  double factor = 1;
};

constexpr const char* kConductivity = "conductivity,thermalconductivity,k,lambda";
constexpr const char* kDensity = "density,massdensity,rho";
constexpr const char* kSpecificHeat = "specificheat,specificheatcapacity,heatcapacity,c,cp";
constexpr const char* kPerfusion = "perfusion,perfusionrate,bloodperfusion,heattransferrate,w";
constexpr const char* kMetabolism = "metabolism,metabolicheat,heatgeneration,heatgenerationrate";

constexpr Term kTerms[] = {
    {"label", "label,labels,labelid,labelvalue,id,materialid", ","},
    {"name", "name,material,materialname,tissue", ","},
    {"conductivity", kConductivity, ",wmk,wmc,wm1k1"},
    {"conductivity", kConductivity, "wcmk,wcmc", 1e2},
    {"conductivity", kConductivity, "wmmk,wmmc", 1e3},
    {"density", kDensity, ",kgm3"},
    {"density", kDensity, "gcm3,gcc,gml", 1e3},
    {"specific_heat", kSpecificHeat, ",jkgk,jkgc,jkg1k1"},
    {"specific_heat", kSpecificHeat, "kjkgk,kjkgc,jgk,jgc", 1e3},
    {"perfusion", kPerfusion, ",1s,s1,s,mlsml,mlmls"},
    {"perfusion", kPerfusion, "1min,min1,min,mlminml,mlmlmin", 1 / 60.0},
    {"perfusion_by_mass", kPerfusion, "mlminkg,mlkgmin", 1e-6 / 60},
    {"perfusion_by_mass", kPerfusion, "mlmin100g,ml100gmin", 1e-5 / 60},
    {"metabolism", kMetabolism, ",wm3"},
    {"metabolism_by_mass", kMetabolism, "wkg"},
    {"initial", "initial,initialtemperature", ",c,degc"},
};

/// The letters and digits, in lower case, without the words "per" and "in".
std::string letters_of(std::string_view heading) {
  constexpr std::pair<std::string_view, const char*> kSymbols[] = {
      {"\u00b9", "1"}, {"\u00b3", "3"}, {"\u03bb", "lambda"}, {"\u03c1", "rho"}};
  std::string letters;
  const std::string lower = lower_case(heading);
  for (const std::string_view word : split(lower, " _()[]")) {
    for (std::size_t i = 0; word != "per" && word != "in" && i < word.size(); ++i) {
      if ((word[i] >= 'a' && word[i] <= 'z') || (word[i] >= '0' && word[i] <= '9'))
        letters += word[i];
      for (const auto& [symbol, spelling] : kSymbols) {
        if (word.substr(i).starts_with(symbol)) letters += spelling;
      }
    }
  }
  return letters;
}

ThermalMaterial material_of(const MaterialRecord& record) {
  const auto has = [&](const std::string& name) { return record.numbers.contains(name); };
  const auto number = [&](const std::string& name, double least, double most, const char* unit) {
    const double value = has(name) ? record.numbers.at(name) : 0;
    if (value == 0 || (value >= least && value <= most)) return value;
    throw InputError("the {} must lie between {:g} and {:g} {}, not at {:g}", name, least, most,
                     unit, value);
  };
  for (const char* name : {"label", "conductivity"}) {
    if (!has(name)) throw InputError("it has no {}", name);
  }
  ThermalMaterial material{.label = record.numbers.at("label"),
                           .name = record.name,
                           .conductivity = number("conductivity", 1e-9, 1e9, "W/(m K)"),
                           .density = number("density", 1e-6, 1e6, "kg/m3"),
                           .specific_heat = number("specific_heat", 1e-3, 1e9, "J/(kg K)")};
  if (material.label != std::floor(material.label) || std::abs(material.label) >= 1 << 24) {
    throw InputError("the label {} is not a whole number below 2^24", material.label);
  }
  const auto by_volume = [&](const std::string& name, double least, double most, const char* unit) {
    if (!has(name + "_by_mass")) return number(name, least, most, unit);
    if (has(name)) throw InputError("it gives {} twice", name);
    const double per_kg = record.numbers.at(name + "_by_mass");
    if (per_kg == 0) return 0.0;
    if (material.density == 0) throw InputError("its {} by mass needs a density", name);
    return material.density * number(name + "_by_mass", least / material.density,
                                     most / material.density, "per kg and in SI");
  };
  // The best perfused organs pass a tenth of their volume in a second.
  material.perfusion = by_volume("perfusion", 0, 1, "in 1/s");
  material.metabolism = by_volume("metabolism", -1e18, 1e18, "W/m3");
  if (has("initial")) material.initial = number("initial", kAbsoluteZero, kHighestTemperature, "C");
  return material;
}

/// The seconds in the unit of a heading that names the time.
std::optional<double> time_unit(std::string_view heading) {
  const std::string word = letters_of(heading);
  if (is_among(word, "time,times,timesec,timeseconds,t,ts,seconds")) return 1;
  if (is_among(word, "timemin,timeminutes,tmin,minutes")) return 60;
  return {};
}

}  // namespace

std::optional<MaterialKey> thermal_key(std::string_view heading) {
  const std::string word = letters_of(heading);
  for (const Term& term : kTerms) {
    for (const std::string_view spelling : split(term.spellings, ",")) {
      if (!word.starts_with(spelling)) continue;
      const std::string_view unit = std::string_view(word).substr(spelling.size());
      if (unit.empty() ? term.units[0] == ',' : is_among(unit, term.units)) {
        return MaterialKey{term.name, term.factor};
      }
    }
  }
  return {};
}

std::vector<MaterialRecord> read_thermal_table(const Path& path) {
  std::vector<MaterialRecord> records = read_materials(
      path, {.key = thermal_key,
             .headings = "'label,name,conductivity_W_per_m_K,density_kg_per_m3,"
                         "specific_heat_J_per_kg_K,perfusion_per_s,metabolism_W_per_m3,initial_C'",
             .knows_all_numbers = true});
  if (records.empty()) refuse(path, "holds no material");
  for (MaterialRecord& record : records) record.place = path.string() + ": " + record.place;
  return records;
}

std::map<double, ThermalMaterial> thermal_materials(const std::vector<MaterialRecord>& records) {
  std::map<double, ThermalMaterial> table;
  for (const MaterialRecord& record : records) {
    try {
      const ThermalMaterial material = material_of(record);
      if (!table.emplace(material.label, material).second) {
        throw InputError("the label {} stands twice", material.label);
      }
    } catch (const InputError& error) {
      throw InputError("{}: {}", record.place, error.what());
    }
  }
  return table;
}

CourseTable read_course_table(const Path& path) {
  const std::optional<Sheet> sheet = parse_sheet(
      path, read_table_text(path, "a table of courses"),
      [](const SheetRow& row) { return row.cells.size() > 1 && time_unit(row.cells[0]); });
  if (!sheet) refuse(path, "no row has headings such as 'time_s,heater', with the time first");
  const std::vector<std::string>& headings = sheet->heading.cells;
  CourseTable table;
  std::vector<std::vector<TimeCourse::Point>*> columns;
  for (const std::string& heading : std::span(headings).subspan(1)) {
    std::string name = lower_case(trimmed(heading.substr(0, heading.find_first_of("(["))));
    std::ranges::replace(name, ' ', '_');
    if (table.contains(name)) refuse(path, "the heading '{}' stands twice", name);
    columns.push_back(&table[name]);
  }
  SheetNumbers numbers(sheet->separator);
  for (const SheetRow& row : sheet->rows) {
    for (const std::string& cell : row.cells) numbers.observe(cell);
  }
  for (const SheetRow& row : sheet->rows) {
    const auto number = [&](std::size_t column) {
      if (const auto parsed = numbers.parse(row.cells[column])) return *parsed;
      throw InputError("'{}' under '{}' is not a number", row.cells[column].substr(0, 80),
                       headings[column]);
    };
    try {
      if (row.cells.size() > headings.size()) {
        throw InputError("it has {} cells under {} headings", row.cells.size(), headings.size());
      }
      const double time = number(0) * time_unit(headings[0]).value();
      for (std::size_t column = 1; column < row.cells.size(); ++column) {
        if (!row.cells[column].empty()) columns[column - 1]->push_back({time, number(column)});
      }
    } catch (const InputError& error) {
      refuse(path, "row {}: {}", row.number, error.what());
    }
  }
  return table;
}

}  // namespace voxphys
