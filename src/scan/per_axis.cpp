#include "scan/per_axis.hpp"

#include <algorithm>
#include <cmath>

#include "voxphys/error.hpp"

namespace voxphys {

Vector3 per_axis(const std::vector<double>& values, std::string_view setting) {
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  if ((values.size() != 1 && values.size() != 3) || !std::ranges::all_of(values, is_positive)) {
    throw InputError("{} takes one positive value, or three", setting);
  }
  return {values.front(), values[values.size() / 2], values.back()};
}

Index3 whole_per_axis(const std::vector<double>& values, std::string_view setting) {
  const Vector3 numbers = per_axis(values, setting);
  Index3 whole{};
  for (int axis = 0; axis < 3; ++axis) {
    whole[axis] = static_cast<std::int64_t>(std::min<double>(numbers[axis], INT32_MAX));
    if (whole[axis] != numbers[axis]) {
      throw InputError("{} takes whole numbers below 2^31", setting);
    }
  }
  return whole;
}

}  // namespace voxphys
