#include "core/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <cmath>

namespace voxphys {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlank(" \t\r\n\0", 5);
  const std::size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    if (const auto part = trimmed(text.substr(start, end - start)); !part.empty()) {
      parts.push_back(part);
    }
  }
  return parts;
}

bool is_among(std::string_view word, std::string_view list) {
  const std::vector<std::string_view> words = split(list, ",");
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::size_t utf8_length(std::string_view text) {
  std::string copy(text);
  std::u32string decoded(text.size(), U'\0');
  char* from = copy.data();
  char* to = reinterpret_cast<char*>(decoded.data());
  std::size_t left = copy.size();
  std::size_t room = decoded.size() * sizeof(char32_t);
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  iconv(decoder, &from, &left, &to, &room);
  iconv_close(decoder);
  return text.size() - left;
}

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  if (!consume_number(text, number) || !text.empty() || !std::isfinite(number)) return {};
  return number;
}

}  // namespace voxphys
