// Units in a table's titles, comments and other texts.
#pragma once

#include "io/table/spreadsheet.hpp"
#include "io/table/table_words.hpp"

namespace voxphys {

/// What is known of the units in a column of numbers.
struct ColumnUnits {
  std::string_view heading;
  /// Its term's.
  std::string_view units;
  /// The different units that its numbers have.
  std::vector<UnitFit> written = {};
  bool has_bare_numbers = false;
  /// The unit that a title gives to its bare numbers.
  std::optional<UnitFit> declared = {};

  /// Whether that is the unit of a bare number.
  bool is_usual(const UnitFit& fit) const {
    return fit == UnitFit{units.substr(0, units.find(',')), {}};
  }
};

/// A title that says no more than "Moduli in GPa" sets `declared`. Any other unit in a note is
/// refused if bare numbers could be in it, and so is a declaration that the headings contradict.
void read_notes(const Path& path, std::span<const SheetNote> notes,
                std::span<ColumnUnits* const> columns);

}  // namespace voxphys
