#include "perf/break_even.hpp"

#include <cmath>

namespace voxphys::perf {

std::vector<BreakEven> break_evens(std::span<const double> sizes, std::span<const double> first,
                                   std::span<const double> second) {
  std::vector<BreakEven> found;
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    const double before = std::log(first[i - 1] / second[i - 1]);
    const double after = std::log(first[i] / second[i]);
    if (!std::isfinite(before + after) || (before < 0) == (after < 0)) continue;
    const double part = before / (before - after);
    found.push_back({sizes[i - 1] * std::pow(sizes[i] / sizes[i - 1], part), before < 0});
  }
  return found;
}

}  // namespace voxphys::perf
