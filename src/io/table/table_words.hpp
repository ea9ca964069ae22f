// The words of a table: what its headings name, and the units that stand in its texts.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace voxphys {

/// Something that a column can hold.
struct Term {
  std::string name;
  /// Between commas, and as letters_of() leaves them.
  std::string spellings;
  /// Between commas, one unit for each dimension that its numbers may have. The first is that of a
  /// bare number. Empty for a column of texts.
  std::string_view units = {};
};

/// What a heading says of its column.
struct Column {
  /// Its term's. Empty if the column is not read.
  std::string name = {};
  /// Its term's.
  std::string_view units = {};
  /// The unit in the heading, which may not fit.
  std::string unit = {};

  bool holds_numbers() const { return !units.empty(); }
};

/// How a unit that was written goes into one of a term's units.
struct UnitFit {
  std::string_view unit;
  Conversion convert;

  bool operator==(const UnitFit&) const = default;
};

std::optional<UnitFit> fit_unit(std::string_view written, std::string_view units);

/// As fit_unit(), but throws an InputError that says why the unit does not fit.
UnitFit require_fit(std::string_view written, std::string_view units);

/// The letters and digits in lower case, with Greek symbols spelt out.
std::string letters_of(std::string_view text);

/// The letters_of() each word.
std::vector<std::string> words_of(std::string_view text);

/// A heading is a term's spelling, whatever its case, spaces and punctuation, and then perhaps a
/// unit: "Young's modulus (GPa)", "E/GPa", "modulus_GPa" or "E in GPa".
Column column_of(std::string_view heading, std::span<const Term> terms);

/// A heading with a unit that does not fit, such as "E (source)", yields to a plainer one.
std::vector<Column> columns_of(std::span<const std::string> headings, std::span<const Term> terms);

/// A unit within a text.
struct UnitMention {
  std::string_view before, unit, after;
};

/// Each stretch of whole words that spells a unit, from left to right.
std::vector<UnitMention> find_units(std::string_view text);

}  // namespace voxphys
