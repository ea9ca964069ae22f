// Paths without their folders, which labs name after patients.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace voxphys {

/// "a/b.aim" gives "b.aim", and "a/slices/" gives "slices".
std::string last_name(const std::string& path);

/// Whether one of the folders above the input has this name.
bool is_folder_of(const std::string& name, const std::string& input);

/// A message without the folders of these paths, and of any other word that is plainly a path.
std::string without_folders(std::string_view text, const std::vector<std::filesystem::path>& paths);

}  // namespace voxphys
