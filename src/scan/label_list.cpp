#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/text.hpp"
#include "voxphys/error.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

LabelList::LabelList(const std::vector<double>& numbers) {
  for (const double number : numbers) texts_.push_back(fmt::format("{}", number));
}

std::vector<double> LabelList::numbers_in(const VolumeInfo& file, std::string_view setting) const {
  std::set<double> numbers;
  for (const std::string& text : texts_) {
    if (const auto number = parse_number(text)) {
      if (*number != std::floor(*number)) {
        throw InputError("{} takes whole numbers or names, not {}", setting, text);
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
      throw InputError("{}: the file gives its labels no names. Give a number, not '{}'", setting,
                       text);
    }
    throw InputError("{}: no label is named '{}'. The file has {}", setting, text,
                     fmt::join(names, ", "));
  }
  return {numbers.begin(), numbers.end()};
}

}  // namespace voxphys
