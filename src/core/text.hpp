// Small steps in reading text, none of which depends on the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Without white space and NULs at either end.
std::string_view trimmed(std::string_view text);

std::string lower_case(std::string_view text);

/// The trimmed parts between any of the separators, leaving out empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Whether the word is one of a list with commas between.
bool is_among(std::string_view word, std::string_view list);

/// Without a UTF-8 byte order mark at its start.
std::string_view without_bom(std::string_view text);

/// The length of the longest start of the text that is valid UTF-8.
std::size_t utf8_length(std::string_view text);

/// Removes the integer or real number with which the text begins, and returns whether there was one
/// that fits the type. It may have a plus sign, and a real one may be "inf" or "nan".
template <class Number>
bool consume_number(std::string_view& text, Number& number) {
  const char* const last = text.data() + text.size();
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
  const auto [end, error] = std::from_chars(text.data() + (has_plus ? 1 : 0), last, number);
  if (error != std::errc{}) return false;
  text = {end, last};
  return true;
}

/// The integer that the whole text spells, if it fits the type.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer number = 0;
  if (!consume_number(text, number) || !text.empty()) return std::nullopt;
  return number;
}

/// The finite number that the whole text spells, white space aside.
std::optional<double> parse_number(std::string_view text);

}  // namespace VOXPHYS_INTERNAL voxphys
