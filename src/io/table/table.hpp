// The one reader of tables of quantities. A unit may stand in a heading, in a row under the
// headings, in a column of its own, in a cell, or in a title or comment. Each is applied or
// refused.
#pragma once

#include "io/table/spreadsheet.hpp"
#include "io/table/table_words.hpp"

namespace voxphys {

struct TableValue {
  /// The value, converted to `unit`.
  double number;
  /// One of the column's units. Empty if the table states none for this number.
  std::string_view unit = {};
};

struct TableRow {
  /// Such as "row 3".
  std::string place;
  /// These two go by column, and end with the row's last cell.
  std::vector<std::string> cells;
  std::vector<std::optional<TableValue>> values = {};

  std::optional<TableValue> value(std::size_t column) const {
    return column < values.size() ? values[column] : std::nullopt;
  }
};

/// What a bare number means in a column where other numbers have a unit.
enum class BareNumbers {
  /// It is refused, unless that unit is the column's first.
  kRefused,
  /// It may also stand beside a larger unit, since the caller refuses those that are too small.
  kCheckedByCaller,
};

/// The rows below the headings, with the numbers in those `columns` that hold numbers. An empty
/// cell and a dash have no value. Throws an InputError that names the path and the place.
std::vector<TableRow> read_rows(const Path& path, const Sheet& sheet, std::vector<Column> columns,
                                BareNumbers bare = BareNumbers::kRefused);

/// One number outside a table, in its own unit or else in that of the column.
TableValue read_value(const Column& column, std::string_view text);

/// Whether a cell of the column is a number, with or without a unit.
bool has_numbers(const Sheet& sheet, std::size_t column);

}  // namespace voxphys
