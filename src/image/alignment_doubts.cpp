// The part of image/alignment.hpp that puts a doubt into words.
#include <fmt/format.h>

#include <algorithm>

#include "image/alignment.hpp"

namespace voxphys {
namespace {

std::string place_of(const VolumeInfo& file) {
  const Geometry& grid = file.geometry;
  std::string text = fmt::format("{} voxels", fmt::join(grid.shape, " x "));
  if (grid.voxel_size) text += fmt::format(" of {:.6g}", fmt::join(grid.sides(), " x "));
  if (file.positioned) text += fmt::format(" from ({:.6g})", fmt::join(grid.origin, ", "));
  return text;
}

/// Offers only those values of `align` that the two files allow.
std::string ways_out(const VolumeInfo& scan, const VolumeInfo& over) {
  // A file without a position starts where the scan does only if that had none either.
  const bool has_places = scan.positioned == over.positioned || (!scan.oriented && !over.oriented);
  std::vector<std::string_view> ways;
  if (has_places && align(scan, over, AlignBy::kPosition).doubt == Doubt::kNone) {
    ways.emplace_back("`align` position if both headers are right");
  }
  if (scan.geometry.shape == over.geometry.shape) {
    ways.emplace_back("`align` index if the files match voxel for voxel");
  }
  if (ways.empty()) return "Save it on the scan's whole grid, or save both with their positions";
  return fmt::format("Give {}", fmt::join(ways, ", or "));
}

std::string way_out_of_shape(const VolumeInfo& scan, const VolumeInfo& over) {
  const auto [x, y, z] = over.geometry.shape;
  if (scan.geometry.shape != Index3{z, y, x}) return ways_out(scan, over);
  return "Its axes are in reverse order, so transpose it. Arrays are indexed [z, y, x], and one "
         "from nibabel needs .T";
}

}  // namespace

std::string explain(Doubt doubt, const VolumeInfo& scan, const VolumeInfo& over) {
  const std::string places =
      fmt::format("it has {}, and the scan {}", place_of(over), place_of(scan));
  const std::string ways = ways_out(scan, over);
  switch (doubt) {
    case Doubt::kOtherShape:
      return fmt::format(
          "without a position in both files, or by index, it must have the scan's shape: {}. {}",
          places, way_out_of_shape(scan, over));
    case Doubt::kNoPosition:
      return fmt::format("it or the scan has no voxel size, and so no position: {}. {}", places,
                         ways);
    case Doubt::kSliceOrder:
      return "it or the scan has no position, and the other's slices, sorted by position, run "
             "against the order of their files. Give `align` file-order if the slices match in "
             "the order of the files, or `align` index if they match as sorted, as in ITK";
    case Doubt::kOtherAxes:
      return "it or the scan has no position, and a header shows that they may be stored in "
             "different orientations. Give `align` index if they match voxel for voxel, or save "
             "both with their position";
    case Doubt::kNoAxes:
      return fmt::format(
          "it or the scan has an origin but no axes, and {}. If one was flipped or turned, that is "
          "lost: save it from its original as NIfTI. Otherwise: {}",
          places, ways);
    case Doubt::kLostAxes:
      return fmt::format(
          "it or the scan was flipped or turned, and then saved without its axes: {}. Save it "
          "from its original as NIfTI, which keeps them",
          places);
    case Doubt::kOneSize:
      return fmt::format(
          "it or the scan is a part of a larger one, and {} has no voxel size: {}. Give {}",
          scan.has_voxel_size() ? "it" : "the scan", places,
          scan.has_voxel_size() ? "it one with voxphys convert and `voxel_size`" : "`voxel_size`");
    case Doubt::kNoUnit:
      return fmt::format(
          "it does not have the scan's shape, and a unitless voxel size of 1 says nothing: {}. {}",
          places, ways);
    case Doubt::kOtherPlace:
      return fmt::format(
          "has as many voxels as the scan, but another place or orientation, and so covers no "
          "voxel or other ones by position than by index: {}. {}",
          places, ways);
    case Doubt::kLittleOverlap:
      return fmt::format("covers no voxel of the scan, or lies largely outside it: {}. {}", places,
                         ways);
    default:
      return fmt::format("lies half a voxel off the scan's grid: {}. {}", places, ways);
  }
}

}  // namespace voxphys
