#include "scan/commands/label_list.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/text.hpp"
#include "voxphys/error.hpp"

namespace voxphys {

LabelList::LabelList(const std::vector<double>& numbers) {
  for (const double number : numbers) texts_.push_back(fmt::format("{}", number));
}

std::vector<double> LabelList::numbers_in(const VolumeInfo& file, std::string_view flag) const {
  std::set<double> numbers;
  for (const std::string& text : texts_) {
    if (const auto number = parse_number(text)) {
      if (*number != std::floor(*number)) {
        throw InputError("{} takes whole numbers or names, not {}", flag, text);
      }
      numbers.insert(*number);
      continue;
    }
    std::vector<std::string> names;
    bool found = false;
    for (const auto& [name, label] : file.label_names) {
      names.push_back(fmt::format("{} ({})", name, label));
      if (lower_case(trimmed(name)) != lower_case(trimmed(text))) continue;
      numbers.insert(label);
      found = true;
    }
    if (found) continue;
    if (names.empty()) {
      throw InputError("{}: the file gives its labels no names. Give a number, not '{}'", flag,
                       text);
    }
    throw InputError("{}: no label is named '{}'. The file has {}", flag, text,
                     fmt::join(names, ", "));
  }
  return {numbers.begin(), numbers.end()};
}

Option labels_option(const char* name, LabelList& member, std::string_view help) {
  const auto get = [&member]() -> OptionValue {
    std::vector<double> numbers;
    for (const std::string& text : member.texts()) {
      const auto number = parse_number(text);
      if (!number) return member.texts();
      numbers.push_back(*number);
    }
    return numbers;
  };
  const auto set = [&member](const OptionValue& value) {
    const auto* numbers = std::get_if<std::vector<double>>(&value);
    member = numbers != nullptr ? LabelList(*numbers)
                                : LabelList(std::get<std::vector<std::string>>(value));
  };
  return {name, "L,...", std::string(help), Option::Kind::kTexts, get, set};
}

}  // namespace voxphys
