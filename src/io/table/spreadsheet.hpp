// Tables of text as spreadsheets save them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/file/bytes.hpp"

namespace voxphys {

struct SheetRow {
  /// The row's number as the spreadsheet counts it, from 1.
  std::int64_t number;
  /// Trimmed, and without the empty ones at the end.
  std::vector<std::string> cells;
};

/// A title or a comment.
struct SheetNote {
  std::int64_t row;
  std::string text;
  /// Whether it stands above the headings, and so speaks of the whole table.
  bool is_title = false;
};

struct Sheet {
  char separator;
  SheetRow heading;
  /// Those below it that are neither empty nor comments, which begin with #.
  std::vector<SheetRow> rows = {};
  std::vector<SheetNote> notes = {};
  /// What messages call a row.
  const char* row_word = "row";
};

/// A file of at most 1 MB in UTF-8, without its byte order mark. `what` is for messages.
std::string read_table_text(const Path& path, std::string_view what);

/// Finds the separator (comma, semicolon or tab) under which `is_heading` accepts a row. What
/// stands above that row are titles. Empty if there is none. `path` is for messages.
std::optional<Sheet> parse_sheet(const Path& path, std::string_view text,
                                 const std::function<bool(const SheetRow&)>& is_heading);

/// A text as a cell of a CSV file, which no spreadsheet takes for a formula or for two cells.
std::string text_cell(const std::string& text);

/// Reads numbers with a decimal point or comma, and with or without groups of thousands. What
/// 6,829 or 6.829 means follows from the table's other numbers.
class SheetNumbers {
 public:
  explicit SheetNumbers(char separator) : separator_(separator) {}

  /// Takes a cell as evidence of the decimal mark.
  void observe(std::string_view cell);
  /// Empty for what is no number. Throws an InputError if the evidence leaves two readings.
  std::optional<double> parse(std::string_view cell) const;

 private:
  char separator_;
  bool has_points_ = false;
  bool has_commas_ = false;
};

}  // namespace voxphys
