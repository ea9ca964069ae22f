#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// " Did you mean X?" for the name that the word most likely stands for, or nothing if none is
/// close. Case, leading hyphens, and hyphens in place of underscores do not count.
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace VOXPHYS_INTERNAL voxphys
