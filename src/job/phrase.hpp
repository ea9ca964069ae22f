// An option's text of words such as "face=z- temperature=37".
#pragma once

#include "core/suggestion.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "voxphys/error.hpp"

namespace voxphys {

/// Spaces around = and before a unit do not count, and letter case counts only in units.
class Phrase {
 public:
  struct Word {
    /// In lower case, and as it was typed.
    std::string key, spelling;
    std::string value = {};
  };

  enum class Values {
    /// A value is one word with its unit, and a word may stand without a value.
    kOneWord,
    /// A value runs up to the next key, and a comma or a semicolon may stand before that.
    kUpToNextKey,
  };

  Phrase(std::string_view flag, const std::string& text, Values values = Values::kOneWord)
      : place_(fmt::format("{} '{}'", flag, text)) {
    const bool runs_on = values == Values::kUpToNextKey;
    const std::string spaced = runs_on ? without_punctuation(text) : text;
    bool awaits_value = false;
    const std::vector<std::string_view> parts = split(spaced, kSpaces);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::string_view part = parts[i];
      const bool is_key = i + 1 < parts.size() && parts[i + 1].starts_with('=');
      const bool is_bare = !is_key && part.find('=') == std::string_view::npos;
      if (runs_on && is_bare && words_.empty()) {
        throw InputError("'{}' is not of the form KEY=VALUE", part);
      }
      if (runs_on && !is_bare && !part.starts_with('=')) awaits_value = false;
      if (!awaits_value && (runs_on ? is_bare : !is_key && continues_unit(part))) {
        words_.back().value += ' ' + std::string(part);
        continue;
      }
      if (!awaits_value && (!part.starts_with('=') || words_.empty())) {
        const std::string key(part.substr(0, part.find('=')));
        words_.push_back({lower_case(key), key});
        part.remove_prefix(key.size());
      }
      awaits_value = part == "=";
      words_.back().value += part.substr(part.starts_with('=') ? 1 : 0);
    }
  }

  const std::string& place() const { return place_; }
  const std::vector<Word>& words() const { return words_; }

  template <class... Parts>
  [[noreturn]] void reject(fmt::format_string<Parts...> format, Parts&&... parts) const {
    throw InputError("{}: {}", place_, fmt::format(format, std::forward<Parts>(parts)...));
  }

  void allow_only(const std::vector<std::string>& keys) const {
    for (const Word& word : words_) {
      if (std::ranges::count(keys, word.key) > 0) continue;
      std::string all;
      for (const std::string& key : keys) all += (all.empty() ? "" : ", ") + key;
      reject("'{}' is none of {}.{}", word.key, all, suggestion(word.key, keys));
    }
  }

  std::vector<std::string> all(std::string_view key) const {
    std::vector<std::string> values;
    for (const Word& word : words_) {
      if (word.key == key) values.push_back(word.value);
    }
    return values;
  }

  std::optional<std::string> one(std::string_view key) const {
    const std::vector<std::string> values = all(key);
    if (values.size() > 1) reject("it gives {} twice", key);
    return values.empty() ? std::nullopt : std::optional(values[0]);
  }

  /// As parse_quantity(), but a refusal names the phrase.
  std::optional<double> as_quantity(std::string_view value, std::string_view unit) const {
    try {
      return parse_quantity(value, unit);
    } catch (const InputError& error) {
      reject("{}", error.what());
    }
  }

  double as_number(std::string_view key, std::string_view value, std::string_view unit) const {
    const std::optional<double> parsed = as_quantity(value, unit);
    if (!parsed) reject("{}= needs a number, not '{}'", key, value);
    return *parsed;
  }

  std::optional<double> number(std::string_view key, std::string_view unit) const {
    const std::optional<std::string> value = one(key);
    return value ? std::optional(as_number(key, *value, unit)) : std::nullopt;
  }

 private:
  static constexpr std::string_view kSpaces = " \t\r\n";

  /// The text with spaces in place of the commas and semicolons before each key and at its end.
  static std::string without_punctuation(std::string text) {
    enum { kBeforeKey, kBeforeSign, kInKey, kInValue } place = kBeforeKey;
    for (auto letter = text.rbegin(); letter != text.rend(); ++letter) {
      const bool is_space = kSpaces.find(*letter) != std::string_view::npos;
      const bool separates = is_space || *letter == ',' || *letter == ';';
      if (*letter == '=') {
        place = kBeforeSign;
      } else if (!separates) {
        place = place == kBeforeSign || place == kInKey ? kInKey : kInValue;
      } else if (place == kInKey || place == kBeforeKey) {
        *letter = ' ';
        place = kBeforeKey;
      }
    }
    return text;
  }

  /// Whether the part goes on with a quantity, as the last two do in "film=10 W/(m2 K)".
  bool continues_unit(std::string_view part) const {
    return !words_.empty() && !split_quantity(words_.back().value).number.empty() && is_unit(part);
  }

  std::string place_;
  std::vector<Word> words_;
};

}  // namespace voxphys
