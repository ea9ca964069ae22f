// Headers and logs that are lines of a key, a separator and a value.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/file/file.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The bytes of a text header that are read. Real ones have a few thousand.
constexpr std::int64_t kLongestTextHeader = 1 << 20;

/// Keys are compared without case or spaces. Where one repeats, its last value holds.
class HeaderFields {
 public:
  /// Lines without the separator are skipped. `path` is for messages.
  HeaderFields(Path path, std::string_view text, char separator);

  const Path& path() const { return path_; }
  bool has(std::string_view key) const;
  /// Empty if the key is absent.
  std::string text(std::string_view key) const;
  /// The value in lower case.
  std::string word(std::string_view key) const;
  /// Empty if the key is absent or its value is no number.
  std::optional<double> number(std::string_view key) const;

  /// Exactly `count` numbers, between spaces, commas or brackets, or else an InputError.
  std::vector<double> numbers(std::string_view key, std::size_t count) const;
  std::vector<std::int64_t> whole_numbers(std::string_view key, std::size_t count) const;
  std::int64_t whole_number(std::string_view key, std::int64_t if_absent) const;

  /// Throws an InputError that quotes the key and its value, and says what was `wanted`.
  [[noreturn]] void reject(std::string_view key, std::string_view wanted) const;

 private:
  Path path_;
  std::map<std::string, std::string> values_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
