// Where two devices cost the same.
#pragma once

#include <span>
#include <vector>

namespace voxphys::perf {

struct BreakEven {
  double size;
  bool first_wins_below;
};

/// Each size at which two positive costs cross, taking them as powers of the size between the
/// rising `sizes`.
std::vector<BreakEven> break_evens(std::span<const double> sizes, std::span<const double> first,
                                   std::span<const double> second);

}  // namespace voxphys::perf
