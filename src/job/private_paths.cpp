#include "job/private_paths.hpp"

#include <algorithm>

namespace voxphys {

OptionValue recorded_value(const Option& option, const std::vector<std::string>& inputs) {
  OptionValue value = option.get();
  if (!holds_input(option, value) && !option.names_output()) return value;
  change_texts(value, [&](std::string& path) {
    path = last_name(path);
    const auto reveals = [&](const std::string& input) { return is_folder_of(path, input); };
    if (option.names_output() && std::ranges::any_of(inputs, reveals)) path = ".";
  });
  return value;
}

}  // namespace voxphys
