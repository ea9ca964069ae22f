// Case files: a command and its options in TOML. docs/studies.md describes them.
#pragma once

#include "app/case.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Its paths come out relative to the working folder. Every fault is an InputError that names the
/// file, and the line if there is one.
Case read_case(const std::string& path);

}  // namespace VOXPHYS_INTERNAL voxphys
