#pragma once

#include <string>

#include "job/job.hpp"

namespace voxphys::cli {

/// A result for people: one line for each key, with its unit after the value.
std::string summarise(const Json& result);

}  // namespace voxphys::cli
