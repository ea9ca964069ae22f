// TOML for the few files that read it. The library is slow to compile.
#pragma once

#include <toml++/toml.h>

#include <map>

#include "io/file/bytes.hpp"

namespace voxphys {

/// Throws an InputError that names the path and the line, also for keys or values that are nested
/// too deeply.
toml::table parse_toml(const Path& path, std::string_view text);

/// What follows each # that begins a comment, by line.
std::map<std::int64_t, std::string_view> toml_comments(std::string_view text);

}  // namespace voxphys
