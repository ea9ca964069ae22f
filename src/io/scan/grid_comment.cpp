#include "io/scan/grid_comment.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/scan/header.hpp"

namespace voxphys {

std::string grid_comment(const Geometry& grid) {
  return fmt::format("{} {} {} {} {}", fmt::join(grid.shape, " "), fmt::join(grid.origin, " "),
                     fmt::join(grid.axes[0], " "), fmt::join(grid.axes[1], " "),
                     fmt::join(grid.axes[2], " "));
}

void read_grid_comment(const Path& path, std::string_view value, VolumeInfo& info) {
  constexpr std::size_t kShape = 0, kOrigin = 3, kAxes = 6, kCount = 15;
  std::vector<double> numbers;
  for (const std::string_view word : split(value, " ")) {
    if (const auto number = parse_number(word)) numbers.push_back(*number);
  }
  if (numbers.size() != kCount) return;
  Geometry& grid = info.geometry;
  for (int axis = 0; axis < 3; ++axis) {
    if (numbers[kShape + axis] != grid.shape[axis] ||
        std::abs(numbers[kOrigin + axis] - grid.origin[axis]) > grid.sides()[axis]) {
      return;
    }
  }
  const bool positioned = info.positioned;
  set_placement(path, info, triple(numbers, kOrigin),
                {triple(numbers, kAxes), triple(numbers, kAxes + 3), triple(numbers, kAxes + 6)});
  info.positioned = positioned;
  info.hides_axes = grid.axes != Geometry{}.axes;
  if (info.hides_axes && !grid.voxel_size) set_voxel_size(info, grid.sides(), std::nullopt);
}

}  // namespace voxphys
