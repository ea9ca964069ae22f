#include "jobs/option.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace voxphys {
namespace {

using Kind = Option::Kind;

OptionValue widen(OptionValue value, Kind kind) {
  if (const auto* whole = std::get_if<std::int64_t>(&value); whole && kind != Kind::kInteger) {
    value = static_cast<double>(*whole);
  }
  if (const auto* number = std::get_if<double>(&value)) {
    if (kind == Kind::kNumbers) return std::vector{*number};
    if (kind == Kind::kText) return fmt::format("{}", *number);
  }
  if (const auto* text = std::get_if<std::string>(&value); text && kind == Kind::kTexts) {
    return std::vector{*text};
  }
  return value;
}

/// Calls `check` on the value, or on each item, if it is of type T.
template <class T, class Check>
void for_each_item(OptionValue& value, const Check& check) {
  if (auto* one = std::get_if<T>(&value)) check(*one);
  if (auto* many = std::get_if<std::vector<T>>(&value)) {
    std::for_each(many->begin(), many->end(), check);
  }
}

}  // namespace

std::string Option::flag() const {
  std::string text = "--" + name;
  std::replace(text.begin(), text.end(), '_', '-');
  return text;
}

bool Option::names_input() const {
  const bool has_ending = unit.find('.') != std::string::npos && !unit.ends_with('.');
  return unit == "SCAN" || unit == "FILE" || unit == "IN" || has_ending;
}

OptionList grouped(const std::string& heading, OptionList options) {
  for (Option& each : options) {
    if (each.group.empty()) each.group = heading;
  }
  return options;
}

OptionList frozen(OptionList options) {
  for (Option& each : options) {
    each.get = [value = each.get()] { return value; };
    each.set = nullptr;
  }
  return options;
}

void Option::assign(OptionValue value) const {
  value = widen(std::move(value), kind);
  if (value.index() != static_cast<std::size_t>(kind)) {
    constexpr std::array kWanted{"true or false", "a whole number",    "a number",
                                 "a text",        "a list of numbers", "a list of texts"};
    throw InputError("{} must be {}", flag(), kWanted[static_cast<std::size_t>(kind) - 1]);
  }
  for_each_item<double>(value, [&](double number) {
    if (!std::isfinite(number)) throw InputError("{} must be finite, not {}", flag(), number);
  });
  for_each_item<std::string>(value, [&](std::string& text) {
    if (choices.empty()) return;
    const auto found = std::ranges::find(choices, lower_case(text), lower_case);
    if (found == choices.end()) {
      throw InputError("{} must be one of {}, not '{}'", flag(), fmt::join(choices, ", "), text);
    }
    text = *found;
  });
  set(value);
}

}  // namespace voxphys
