// An option's text of words such as "face=z- temperature=37".
#pragma once

#include "core/error.hpp"
#include "core/suggestion.hpp"
#include "core/text.hpp"

namespace voxphys {

/// Letter case and spaces around = do not count.
class Phrase {
 public:
  struct Word {
    std::string key, value;
  };

  Phrase(std::string_view flag, const std::string& text)
      : place_(fmt::format("{} '{}'", flag, text)) {
    bool awaits_value = false;
    for (std::string_view part : split(text, " \t\r\n")) {
      if (!awaits_value && (!part.starts_with('=') || words_.empty())) {
        words_.push_back({lower_case(part.substr(0, part.find('='))), ""});
        part.remove_prefix(words_.back().key.size());
      }
      awaits_value = part == "=";
      words_.back().value += part.substr(part.starts_with('=') ? 1 : 0);
    }
  }

  const std::string& place() const { return place_; }
  const std::vector<Word>& words() const { return words_; }

  template <class... Values>
  [[noreturn]] void reject(fmt::format_string<Values...> format, Values&&... values) const {
    throw InputError("{}: {}", place_, fmt::format(format, std::forward<Values>(values)...));
  }

  void allow_only(const std::vector<std::string>& keys) const {
    for (const Word& word : words_) {
      if (std::ranges::count(keys, word.key) > 0) continue;
      std::string all;
      for (const std::string& key : keys) all += (all.empty() ? "" : ", ") + key;
      reject("'{}' is none of {}.{}", word.key, all, suggestion(word.key, keys));
    }
  }

  /// In lower case.
  std::vector<std::string> all(std::string_view key) const {
    std::vector<std::string> values;
    for (const Word& word : words_) {
      if (word.key == key) values.push_back(lower_case(word.value));
    }
    return values;
  }

  std::optional<std::string> one(std::string_view key) const {
    const std::vector<std::string> values = all(key);
    if (values.size() > 1) reject("it gives {} twice", key);
    return values.empty() ? std::nullopt : std::optional(values[0]);
  }

  double as_number(std::string_view key, std::string_view value) const {
    const std::optional<double> parsed = parse_number(value);
    if (!parsed) reject("{}= needs a number without a unit, not '{}'", key, value);
    return *parsed;
  }

  std::optional<double> number(std::string_view key) const {
    const std::optional<std::string> value = one(key);
    return value ? std::optional(as_number(key, *value)) : std::nullopt;
  }

 private:
  std::string place_;
  std::vector<Word> words_;
};

}  // namespace voxphys
