// Labs name folders after patients, so what voxphys stores has only the last name of each path.
#pragma once

#include <filesystem>

#include "job/option.hpp"

namespace voxphys {

/// "a/b.aim" gives "b.aim", and "a/slices/" gives "slices".
std::string last_name(const std::string& path);

/// Whether one of the folders above the input has this name.
bool is_folder_of(const std::string& name, const std::string& input);

/// The option's value as a result records it. An output that is named after a folder of one of the
/// `inputs` becomes ".".
OptionValue recorded_value(const Option& option, const std::vector<std::string>& inputs);

/// A message without the folders of these paths, and of any other word that is plainly a path.
std::string without_folders(std::string_view text, const std::vector<std::filesystem::path>& paths);

}  // namespace voxphys
