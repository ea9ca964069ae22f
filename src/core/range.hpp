// The limits of a setting.
#pragma once

#include <limits>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The values that a number, or each number of a list, may have.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
  bool excludes_high = false;
  /// A sentence for the message, which says what the user probably meant.
  const char* hint = "";
};

constexpr Range kPositive{.low = 0, .excludes_low = true};
constexpr Range kNotNegative{.low = 0};
constexpr Range kFraction{.low = 0, .high = 1, .excludes_low = true, .excludes_high = true};

}  // namespace VOXPHYS_INTERNAL voxphys
