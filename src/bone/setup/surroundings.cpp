#include "bone/setup/surroundings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/vector3.hpp"
#include "scan/prepare.hpp"
#include "scan/segment.hpp"

namespace voxphys::physics::bone {
namespace {

/// Further than this from 0 or 1, the cosine between two grids' axes shows that one is turned.
constexpr double kCosineRounding = 1e-6;

/// The box of the file's voxels between the corners of a box of `grid`.
Box box_in(const Geometry& file, const Geometry& grid, const Box& box) {
  const auto corner = [&](const Index3& node) {
    return file.index_of(grid.position({node[0] - 0.5, node[1] - 0.5, node[2] - 0.5}));
  };
  const Vector3 first = corner(box.low);
  const Vector3 second = corner(box.high);
  Box found;
  for (int axis = 0; axis < 3; ++axis) {
    found.low[axis] = std::llround(std::min(first[axis], second[axis]) + 0.5);
    found.high[axis] = std::llround(std::max(first[axis], second[axis]) + 0.5);
  }
  return found;
}

std::optional<std::string> crop_to(const Box& box, const ScanModel& scan, Monitor& monitor) {
  if (!scan.preparation) return std::nullopt;
  ScanOptions options{.scan = scan.preparation->scan,
                      .voxel_size = scan.preparation->voxel_size,
                      .file = scan.preparation->file};
  const Geometry file = open_scan(options, monitor)->info().geometry;
  for (const Vector3& along : file.axes) {
    const double cosine = std::abs(dot(along, scan.geometry.axes[0]));
    const double other = std::abs(dot(along, scan.geometry.axes[1]));
    if (std::max(cosine * (1 - cosine), other * (1 - other)) > kCosineRounding) return std::nullopt;
  }
  // Coarse voxels can reach past what the user has cropped to already.
  options.crop = scan.preparation->crop;
  const Geometry cropped = open_scan(options, monitor)->info().geometry;
  const Box bounds = box_in(file, cropped, {{}, cropped.shape});
  const Box wanted = box_in(file, scan.geometry, box);
  std::array<std::string, 3> ranges;
  for (int axis = 0; axis < 3; ++axis) {
    ranges[axis] = fmt::format("{}:{}", std::max(wanted.low[axis], bounds.low[axis]),
                               std::min(wanted.high[axis], bounds.high[axis]));
  }
  return fmt::format("`crop` {}", fmt::join(ranges, ","));
}

}  // namespace

void settle_fill(ScanModel& scan, std::optional<int> axis, Monitor& monitor) {
  CellRecipe& recipe = scan.recipe;
  if (!recipe.values) return;
  if (recipe.given_fill_limit) {
    recipe.fill_limit = static_cast<float>(*recipe.given_fill_limit);
  } else {
    recipe.fill_limit = find_fill_limit(*recipe.values, scan.model.bone, recipe.modulus_of,
                                        recipe.census.fill_limits(), axis, monitor);
  }
  const std::optional<Mask> stiff = find_stiff(scan, monitor);
  if (!stiff) return;
  if (stiff->count() == 0) throw InputError("no voxel is as stiff as `soft_fill`");
  scan.volume_fraction *= 1.0 * stiff->count() / scan.model.bone.count();
  follow_recipe(scan, monitor);
  if (recipe.stiffest_counted < recipe.fill_limit) return;
  scan.add_notes({fmt::format("Voxels below {:.3g} MPa are soft fill, which does not fail.",
                              recipe.fill_limit)});
}

std::optional<Mask> find_stiff(const ScanModel& scan, Monitor& monitor) {
  const CellRecipe& recipe = scan.recipe;
  if (recipe.fill_limit == 0) return std::nullopt;
  return stiff_voxels(*recipe.values, scan.model.bone, recipe.modulus_of, recipe.fill_limit,
                      monitor);
}

Surroundings surroundings_of(const ScanModel& scan, const std::optional<Mask>& stiff,
                             Monitor& monitor) {
  return {scan.model.voxel_size, stiff ? &*stiff : nullptr, scan.mask.get(),
          [&](const Box& box) { return crop_to(box, scan, monitor); }};
}

}  // namespace voxphys::physics::bone
