#include "io/scan/vtk/vtk_volume.hpp"

#include "image/vector3.hpp"
#include "io/scan/header.hpp"

namespace voxphys {

VolumeInfo describe_vtk_image(const HeaderFields& image, VoxelType type, bool on_cells) {
  VolumeInfo info;
  info.format = "VTK";
  info.type = type;
  const std::vector<std::int64_t> extent = image.whole_numbers("Extent", 6);
  Vector3 first{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t steps = extent[2 * axis + 1] - extent[2 * axis];
    const bool between = on_cells && steps > 0;
    info.geometry.shape[axis] = between ? steps : steps + 1;
    first[axis] = extent[2 * axis] + (between ? 0.5 : 0);
  }
  volume_bytes(image.path(), info);
  set_grid(image.path(), info, [&](StatedGrid& grid) {
    auto axes = Geometry{}.axes;
    if (image.has("Direction")) {
      const std::vector<double> rows = image.numbers("Direction", 9);
      for (int i = 0; i < 9; ++i) axes[i % 3][i / 3] = rows[i];
      grid.directions = axes;
    }
    if (!image.has("Spacing")) return;
    grid.spacing = triple(image.numbers("Spacing", 3));
    if (!image.has("Origin")) return;
    grid.origin = triple(image.numbers("Origin", 3));
    for (int axis = 0; axis < 3; ++axis) {
      grid.origin = *grid.origin + (first[axis] * (*grid.spacing)[axis]) * axes[axis];
    }
  });
  return info;
}

}  // namespace voxphys
