#include "io/scan/stated_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/vector3.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

StatedGrid stated_or_doubted(const Path& path, const std::function<void(StatedGrid&)>& state) {
  StatedGrid grid;
  try {
    state(grid);
  } catch (const InputError& error) {
    // A note goes into results, which hold no path.
    grid.doubt = error.what();
    if (const std::string named = path.string() + ": "; grid.doubt.starts_with(named)) {
      grid.doubt.erase(0, named.size());
    }
  }
  return grid;
}

bool is_point(const Vector3& point) {
  return std::ranges::all_of(point, [](double place) { return std::abs(place) < kLongestLength; });
}

}  // namespace

bool are_directions(const std::array<Vector3, 3>& directions) {
  return std::ranges::all_of(directions, [](auto& each) { return std::isnormal(length(each)); });
}

void set_grid(const Path& path, VolumeInfo& info, const std::function<void(StatedGrid&)>& state) {
  StatedGrid grid = stated_or_doubted(path, state);
  auto directions = grid.directions.value_or(Geometry{}.axes);
  const Vector3 origin = grid.origin.value_or(Vector3{});
  if (!are_directions(directions) || !is_point(origin)) {
    grid = {};
    grid.doubt = "its origin or orientation is no set of finite numbers and axes";
  } else {
    for (int axis = 0; axis < 3 && grid.spacing; ++axis) {
      if (double& side = (*grid.spacing)[axis]; side < 0) {
        side = -side;
        directions[axis] = Vector3{} - directions[axis];
        grid.directions = directions;
      }
    }
    set_placement(path, info, origin, directions);
  }
  info.positioned = grid.origin.has_value();
  info.oriented = grid.directions.has_value();
  const bool sized = grid.spacing && grid.doubt.empty();
  set_voxel_size(info, sized ? *grid.spacing : Vector3{}, grid.unit);
  if (sized && !info.geometry.voxel_size) {
    grid.doubt = fmt::format("its sides are given as {:.6g}", fmt::join(*grid.spacing, ", "));
  }
  if (!grid.doubt.empty()) {
    info.notes.push_back(fmt::format("The file's voxel size is not known: {}.", grid.doubt));
  }
}

}  // namespace voxphys
