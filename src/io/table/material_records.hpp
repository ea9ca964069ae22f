// The step between a material table's syntax and its meaning.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace voxphys {

/// One material as it was typed.
struct MaterialRecord {
  /// Such as "row 3".
  std::string place;
  std::string name = {};
  /// The numbers of the row, by the name of their term.
  std::map<std::string, TableValue> values = {};

  /// Throws an InputError if it has that value already.
  void add(const std::string& term, const TableValue& value);
};

/// The words of one kind of table.
struct MaterialTerms {
  /// These include the label and the name, as label_terms() gives them.
  std::span<const Term> terms;
  /// A row of headings has the label, and a term in this unit.
  std::string_view essential_unit;
  /// An example, for messages.
  std::string_view headings;
  /// Throws an InputError if numbers under a heading that is no term cannot be left out.
  void (*check_further_column)(std::string_view heading);
  BareNumbers bare_numbers = BareNumbers::kRefused;
};

/// The terms "label" and "name".
std::vector<Term> label_terms();

/// A file that ends in .toml is TOML, and any other CSV. Throws an InputError that names the path
/// and the place.
std::vector<MaterialRecord> read_materials(const Path& path, const MaterialTerms& terms);

/// A row for each material of a TOML file, and a column for each key.
Sheet toml_sheet(const Path& path, std::string_view text, std::span<const Term> terms);

}  // namespace voxphys
