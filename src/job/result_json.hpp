// Results as JSON. The library's header is slow to compile, so commands never include it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "job/result_keys.hpp"

namespace voxphys {

class OutputFolder;

using Json = nlohmann::ordered_json;

/// An object with the keys that are present.
Json json_of(const Keys& keys);

/// The members of its records have no units.
Value value_from(const Json& json);

/// Indented, with a line end. Bytes that are no UTF-8 are replaced.
std::string json_text(const Keys& keys);

/// On one line. Texts, numbers and lists of them are spelt in TOML in the same way.
std::string json_line(const Value& value);

/// Writes the keys as the folder's result.json, and returns the checksums that it has gained.
Named<std::string> commit(OutputFolder& folder, const Keys& keys);

}  // namespace voxphys
