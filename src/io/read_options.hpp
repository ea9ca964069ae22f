// What a user says about a file whose own content leaves its reading open.
#pragma once

#include <string>
#include <vector>

#include "io/slice_options.hpp"

namespace voxphys {

struct ReadOptions {
  /// The labels that will be kept, by number or name. A file of several layers reads theirs.
  std::vector<std::string> labels = {};
  SliceOptions slices = {};
};

}  // namespace voxphys
