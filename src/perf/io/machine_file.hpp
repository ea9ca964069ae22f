// Machine files: TOML with the keys of perf/machine.hpp.
#pragma once

#include "io/file/bytes.hpp"
#include "perf/machine.hpp"

namespace voxphys::perf {

/// Throws an InputError that names the path, and the line where there is one.
Machine read_machine(const Path& path);

/// The file, with each key's meaning as a comment.
std::string machine_text(const Machine& machine);

}  // namespace voxphys::perf
