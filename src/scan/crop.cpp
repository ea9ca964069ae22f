#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "voxphys/error.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

Crop::Crop(const Range& x, const Range& y, const Range& z) : ranges_{x, y, z} {
  const auto spelt = [](const std::optional<std::int64_t>& bound) {
    return bound ? std::to_string(*bound) : "";
  };
  for (const Range& range : ranges_) {
    text_ += fmt::format("{}{}:{}", text_.empty() ? "" : ",", spelt(range.begin), spelt(range.end));
  }
}

Crop::Crop(const std::string& text) : text_(text) {
  // Past this, a double no longer holds every whole number.
  constexpr double kLargestBound = 0x1p53;
  const auto reject = [&] {
    return InputError("`crop` must be X0:X1,Y0:Y1,Z0:Z1 in whole voxels, not '{}'", text);
  };
  const auto bound = [&](std::string_view part) -> std::optional<std::int64_t> {
    if (trimmed(part).empty()) return std::nullopt;
    const std::optional<double> number = parse_number(part);
    if (!number || *number != std::floor(*number) || std::abs(*number) > kLargestBound) {
      throw reject();
    }
    return static_cast<std::int64_t>(*number);
  };
  const std::vector<std::string_view> parts = split(text, ",");
  if (parts.size() != ranges_.size()) throw reject();
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t colon = parts[axis].find(':');
    if (colon == std::string_view::npos) throw reject();
    ranges_[axis] = {bound(parts[axis].substr(0, colon)), bound(parts[axis].substr(colon + 1))};
  }
}

}  // namespace voxphys
