#include "io/file/header_fields.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/file/text_lines.hpp"

namespace voxphys {
namespace {

std::string plain_key(std::string_view key) {
  std::string plain = lower_case(trimmed(key));
  std::erase(plain, ' ');
  return plain;
}

}  // namespace

HeaderFields::HeaderFields(Path path, std::string_view text, char separator)
    : path_(std::move(path)) {
  for (const std::string_view line : split(without_bom(text), "\r\n")) {
    if (const std::size_t at = line.find(separator); at != std::string_view::npos) {
      values_[plain_key(line.substr(0, at))] = trimmed(line.substr(at + 1));
    }
  }
}

bool HeaderFields::has(std::string_view key) const {
  return values_.contains(plain_key(key));
}

std::string HeaderFields::text(std::string_view key) const {
  const auto found = values_.find(plain_key(key));
  return found == values_.end() ? "" : found->second;
}

std::string HeaderFields::word(std::string_view key) const {
  return lower_case(text(key));
}

std::optional<double> HeaderFields::number(std::string_view key) const {
  return parse_number(text(key));
}

std::vector<double> HeaderFields::numbers(std::string_view key, std::size_t count) const {
  const std::string value = text(key);
  const std::string wanted = count == 1 ? "a number" : fmt::format("{} numbers", count);
  std::vector<double> found;
  for (const std::string_view part : split(value, " \t,()")) {
    const auto number = parse_number(part);
    if (!number) reject(key, wanted);
    found.push_back(*number);
  }
  if (found.size() != count) reject(key, wanted);
  return found;
}

std::vector<std::int64_t> HeaderFields::whole_numbers(std::string_view key,
                                                      std::size_t count) const {
  std::vector<std::int64_t> found;
  for (const double number : numbers(key, count)) {
    if (number != std::floor(number) || std::abs(number) > 1e15) reject(key, "whole");
    found.push_back(static_cast<std::int64_t>(number));
  }
  return found;
}

std::int64_t HeaderFields::whole_number(std::string_view key, std::int64_t if_absent) const {
  return has(key) ? whole_numbers(key, 1)[0] : if_absent;
}

void HeaderFields::reject(std::string_view key, std::string_view wanted) const {
  if (!has(key)) refuse(path_, "its header lacks '{}'", key);
  refuse(path_, "its '{}' is {}, but must be {}", key, excerpt(text(key)), wanted);
}

}  // namespace voxphys
