// CSV as voxphys writes it: with commas and decimal points, and with text that stays text.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <ranges>
#include <string>

#include "io/table/spreadsheet.hpp"

namespace voxphys {

class CsvWriter {
 public:
  /// A number that has been spelt already.
  struct Numeral {
    std::string_view text;
  };

  /// Numbers get so many significant digits. With 0 they get as many as tell them from all others.
  explicit CsvWriter(int digits = 0) : digits_(digits) {}

  /// Changes the digits for the cells that follow.
  CsvWriter& with_digits(int digits) {
    digits_ = digits;
    return *this;
  }

  /// Appends cells to the row. Each is a number, a text, or a range of those.
  template <class... Cells>
  CsvWriter& add(const Cells&... cells) {
    (add_one(cells), ...);
    return *this;
  }

  /// Appends the cells, if there are any, and ends the row.
  template <class... Cells>
  void row(const Cells&... cells) {
    add(cells...);
    text_ += '\n';
    starts_row_ = true;
  }

  /// Takes the rows so far, so that a long table can be written in pieces.
  std::string take() { return std::exchange(text_, {}); }

 private:
  template <class Cell>
  void add_one(const Cell& cell) {
    constexpr bool kIsText = std::is_convertible_v<Cell, std::string_view>;
    if constexpr (!kIsText && std::ranges::range<Cell>) {
      for (const auto& item : cell) add_one(item);
    } else {
      if (!std::exchange(starts_row_, false)) text_ += ',';
      if constexpr (kIsText) {
        text_ += text_cell(std::string(cell));
      } else if constexpr (std::is_same_v<Cell, Numeral>) {
        text_ += cell.text;
      } else {
        add_number(cell);
      }
    }
  }

  template <class Number>
  void add_number(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      if (digits_ > 0) {
        fmt::format_to(std::back_inserter(text_), "{:.{}g}", number, digits_);
        return;
      }
    }
    fmt::format_to(std::back_inserter(text_), "{}", number);
  }

  std::string text_;
  int digits_;
  bool starts_row_ = true;
};

}  // namespace voxphys
