// What a user says about a file whose own content leaves its reading open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/scan/slices/slice_options.hpp"

namespace voxphys {

struct ReadOptions {
  /// The labels that will be kept, by number or name. A file of several layers reads theirs.
  std::vector<std::string> labels = {};
  SliceOptions slices = {};
  /// The one to read of a file's several arrays.
  std::optional<std::string> data_set = {};
  /// With these the file is read as bare voxels, whatever it holds.
  std::vector<double> raw_shape = {};
  /// One of kTypeNames.
  std::optional<std::string> raw_type = {};
  /// "little", which is the default, or "big".
  std::optional<std::string> raw_byte_order = {};
  std::optional<std::int64_t> raw_offset = {};
};

}  // namespace voxphys
