#include "io/material_records.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/fields.hpp"
#include "io/spreadsheet.hpp"

namespace voxphys {
namespace {

constexpr std::pair<const char*, const char*> kSpellings[] = {
    {"label", "label,labels,labelid,labelvalue,id,materialid"},
    {"name", "name,material,materialname,tissue"},
    {"modulus",
     "e,modulus,moduluse,emodulus,young,youngs,youngmodulus,youngsmodulus,youngsmoduluse,"
     "elasticmodulus,elasticmoduluse,modulusofelasticity"},
    {"poisson", "nu,v,poisson,poissons,poissonratio,poissonsratio,poissonrationu,poissonsrationu"},
};

/// In MPa. Longer names come before their endings.
constexpr std::pair<std::string_view, double> kUnits[] = {{"gpa", 1e3}, {"mpa", 1},   {"kpa", 1e-3},
                                                          {"pa", 1e-6}, {"n/mm2", 1}, {"n/mm", 1}};

/// Takes a unit off the end of a text in lower case.
std::optional<double> take_unit(std::string& text) {
  for (const auto& [name, size] : kUnits) {
    if (!text.ends_with(name)) continue;
    text.resize(text.size() - name.size());
    return size;
  }
  return {};
}

/// Ex, Gyz, nu_xy and the like, also with the axes as 1, 2 and 3.
std::optional<std::string> orthotropic_name(std::string word) {
  for (char& letter : word) {
    if (letter >= '1' && letter <= '3') letter += 'x' - '1';
  }
  if (is_among(word, "ex,ey,ez")) return "E" + word.substr(1);
  if (word.size() < 3) return {};
  const std::string kind = word.substr(0, word.size() - 2);
  std::string axes = word.substr(word.size() - 2);
  if (!is_among(axes, "yz,zx,xy,zy,xz,yx")) return {};
  if (is_among(kind, "nu,v,poisson")) return "nu_" + axes;
  if (kind != "g") return {};
  if (!is_among(axes, "yz,zx,xy")) std::swap(axes[0], axes[1]);
  return "G" + axes;
}

using Keys = std::vector<std::optional<MaterialKey>>;

Keys keys_of(const SheetRow& row, const MaterialTerms& terms) {
  Keys keys;
  std::ranges::transform(row.cells, std::back_inserter(keys), terms.key);
  return keys;
}

bool are_headings(const Keys& keys) {
  return std::ranges::any_of(keys, [](const auto& key) { return key && key->name == "label"; }) &&
         std::ranges::any_of(keys, [](const auto& key) { return key && key->is_essential(); });
}

/// A cell's number, and its column's key with the cell's own unit if it has one.
std::pair<std::string, MaterialKey> without_unit(const std::string& cell, MaterialKey key) {
  std::string text = lower_case(cell);
  if (key.is_modulus()) {
    if (const auto unit = take_unit(text)) key.unit = unit;
  }
  return {std::string(trimmed(text)), key};
}

/// In 1,6829,0,3 the 3 may fall into a column that nobody reads.
bool splits_a_ratio(const SheetRow& row, const Keys& keys, std::size_t column) {
  const std::size_t next = column + 1;
  return keys[column]->name != "label" && row.cells[column] == "0" && next < row.cells.size() &&
         (!keys[next] || keys[next]->name == "name") && parse_number(row.cells[next]);
}

void read_row(const SheetRow& row, const Sheet& sheet, const Keys& keys,
              const SheetNumbers& numbers, MaterialRecord& record) {
  const char* hint = sheet.separator == ',' ? ". Between commas, a decimal comma needs quotes" : "";
  if (row.cells.size() > keys.size()) {
    throw InputError("it has {} cells under {} headings{}", row.cells.size(), keys.size(), hint);
  }
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string& cell = row.cells[column];
    if (!keys[column] || cell.empty() || cell == "-") continue;
    if (keys[column]->name == "name") {
      record.name = cell;
      continue;
    }
    const auto [text, key] = without_unit(cell, *keys[column]);
    const auto number = numbers.parse(text);
    if (!number) {
      throw InputError("'{}' under '{}' is not a number", cell.substr(0, 80),
                       sheet.heading.cells[column]);
    }
    if (sheet.separator == ',' && splits_a_ratio(row, keys, column)) {
      throw InputError("0,{} can be one number or two{}", row.cells[column + 1], hint);
    }
    record.add(key, *number);
  }
}

}  // namespace

std::optional<MaterialKey> material_key(std::string_view heading) {
  std::string word;
  const std::string lower = lower_case(heading);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    const char letter = lower[i];
    if (std::string_view(lower).substr(i).starts_with("\u03bd")) word += "nu";
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '/') {
      word += letter;
    }
  }
  const std::optional<double> unit = take_unit(word);
  if (word.ends_with('/')) word.pop_back();
  if (unit && word.ends_with("in")) word.resize(word.size() - 2);
  const auto key_of = [&](const std::string& name) {
    return MaterialKey{name, MaterialKey{name}.is_modulus() ? unit : std::nullopt};
  };
  for (const auto& [name, spellings] : kSpellings) {
    if (is_among(word, spellings)) return key_of(name);
  }
  if (const auto name = orthotropic_name(word)) return key_of(*name);
  return {};
}

void MaterialRecord::add(const MaterialKey& key, double number) {
  number *= key.unit.value_or(1);
  lacks_unit = lacks_unit || (key.is_modulus() && !key.unit);
  if (!numbers.emplace(key.name, number).second) throw InputError("it gives {} twice", key.name);
}

std::vector<MaterialRecord> read_materials(const Path& path, const MaterialTerms& terms) {
  const std::string text = read_table_text(path, "a material table");
  if (lower_case(path.extension().string()) == ".toml") return toml_materials(path, text, terms);
  const std::optional<Sheet> sheet = parse_sheet(
      path, text, [&](const SheetRow& row) { return are_headings(keys_of(row, terms)); });
  if (!sheet)
    refuse(path, "no row has the headings of a material table, such as {}", terms.headings);
  const Keys keys = keys_of(sheet->heading, terms);
  SheetNumbers numbers(sheet->separator);
  for (const SheetRow& row : sheet->rows) {
    for (std::size_t column = 0; column < std::min(keys.size(), row.cells.size()); ++column) {
      if (!keys[column] && terms.knows_all_numbers &&
          row.cells[column].find_first_not_of("0123456789+-.,eE ") == std::string::npos &&
          row.cells[column].find_first_of("0123456789") != std::string::npos) {
        refuse(path, "the heading '{}' names no known property and unit. Headings are such as {}",
               sheet->heading.cells[column], terms.headings);
      }
      if (!keys[column] || keys[column]->name == "name") continue;
      numbers.observe(without_unit(row.cells[column], *keys[column]).first);
    }
  }
  std::vector<MaterialRecord> records;
  for (const SheetRow& row : sheet->rows) {
    MaterialRecord& record =
        records.emplace_back(MaterialRecord{fmt::format("row {}", row.number)});
    try {
      read_row(row, *sheet, keys, numbers, record);
    } catch (const InputError& error) {
      refuse(path, "{}: {}", record.place, error.what());
    }
  }
  return records;
}

}  // namespace voxphys
