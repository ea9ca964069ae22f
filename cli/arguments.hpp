#pragma once

#include <variant>

#include "app/case.hpp"

namespace voxphys::cli {

struct Invocation {
  Case wanted;
  bool json = false;
};

/// The work that a command line's words ask for, or the text: help or the version.
/// Throws an InputError for bad usage.
std::variant<Invocation, std::string> parse_arguments(std::vector<std::string> words);

}  // namespace voxphys::cli
