// Units as people type them: µm, micron, N/mm², W/(m K), W/m·K, ml/min/100g, °C, % and so on.
//
// All that follows a slash or the word "per" is in the denominator. Letter case counts only where
// it tells milli from mega. A temperature that stands alone is a point on its scale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Takes numbers from one unit to another.
struct Conversion {
  double factor = 1;
  double offset = 0;

  /// The result has 14 digits, so that 60.7 µm is the very number that 0.0607 mm is.
  double operator()(double number) const;
  bool operator==(const Conversion&) const = default;
};

/// Whether the text spells a unit of any dimension.
bool is_unit(std::string_view text);

/// Empty unless `from` spells a unit with the dimension of `to`, which is "1" for a ratio. Throws
/// an InputError if the letter case leaves two sizes, as in "mw".
std::optional<Conversion> find_conversion(std::string_view from, std::string_view to);

/// As find_conversion(), but throws an InputError that says why there is none.
Conversion conversion(std::string_view from, std::string_view to);

/// A text in two trimmed parts, either of which may be empty. Neither has been checked.
struct QuantityText {
  std::string_view number, unit;
};

/// The number may have a decimal comma and marks between thousands.
QuantityText split_quantity(std::string_view text);

/// The value in `unit` of a text such as "8.748 GPa". A bare number is in `unit` already. Empty if
/// the text does not begin with a number. Throws an InputError if what follows the number is no
/// unit of that dimension.
std::optional<double> parse_quantity(std::string_view text, std::string_view unit);

/// Whether some of a list's numbers have a unit and others, apart from 0, have none. In
/// "60,60,70um" the unit may be meant for all.
bool lacks_some_units(const std::vector<std::string>& texts);

}  // namespace VOXPHYS_INTERNAL voxphys
