// Case files: a command and its options in TOML. docs/studies.md describes them.
#pragma once

#include "app/case.hpp"

namespace voxphys {

/// Its paths come out relative to the working folder. Every fault is an InputError that names the
/// file, and the line if there is one.
Case read_case(const std::string& path);

/// A case file that repeats a run, and names no folder for its results.
std::string case_text(const std::string& command, const OptionList& options);

}  // namespace voxphys
