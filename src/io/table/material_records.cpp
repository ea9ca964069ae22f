#include "io/table/material_records.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace voxphys {
namespace {

Sheet csv_sheet(const Path& path, std::string_view text, const MaterialTerms& terms) {
  std::optional<Sheet> sheet = parse_sheet(path, text, [&](const SheetRow& row) {
    const std::vector<Column> columns = columns_of(row.cells, terms.terms);
    return std::ranges::count(columns, "label", &Column::name) > 0 &&
           std::ranges::count(columns, terms.essential_unit, &Column::units) > 0;
  });
  if (!sheet) {
    refuse(path, "no row has the headings of a material table, such as {}", terms.headings);
  }
  return std::move(*sheet);
}

MaterialRecord record_of(const TableRow& row, const std::vector<Column>& columns) {
  MaterialRecord record{row.place};
  for (std::size_t i = 0; i < std::min(columns.size(), row.cells.size()); ++i) {
    if (const auto value = row.value(i)) record.add(columns[i].name, *value);
    if (columns[i].name == "name" && !row.cells[i].empty() && row.cells[i] != "-") {
      record.name = row.cells[i];
    }
  }
  return record;
}

}  // namespace

void MaterialRecord::add(const std::string& term, const TableValue& value) {
  if (!values.emplace(term, value).second) throw InputError("it gives {} twice", term);
}

std::vector<Term> label_terms() {
  return {{"label", "label,labels,labelid,labelvalue,id,materialid", "1"},
          {"name", "name,material,materialname,tissue"}};
}

std::vector<MaterialRecord> read_materials(const Path& path, const MaterialTerms& terms) {
  const std::string text = read_table_text(path, "a material table");
  const bool is_toml = lower_case(path.extension().string()) == ".toml";
  const Sheet sheet = is_toml ? toml_sheet(path, text, terms.terms) : csv_sheet(path, text, terms);
  const std::vector<Column> columns = columns_of(sheet.heading.cells, terms.terms);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    try {
      if (columns[i].name.empty() && has_numbers(sheet, i)) {
        terms.check_further_column(sheet.heading.cells[i]);
      }
    } catch (const InputError& error) {
      refuse(path, "{}", error.what());
    }
  }
  std::vector<MaterialRecord> records;
  for (const TableRow& row : read_rows(path, sheet, columns, terms.bare_numbers)) {
    try {
      records.push_back(record_of(row, columns));
    } catch (const InputError& error) {
      refuse(path, "{}: {}", row.place, error.what());
    }
  }
  return records;
}

}  // namespace voxphys
