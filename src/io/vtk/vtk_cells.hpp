// A file for ParaView (.vtu) with a hexahedron for each voxel of a mask, and fields on those.
//
//   VtkCells file(path, bone, geometry, {{"sed"}, {"displacement", {"x", "y", "z"}}});
//   copy_volume(sed, *file.sink(0), monitor);
//   for (int axis = 0; axis < 3; ++axis) copy_volume(u[axis], *file.sink(1, axis), monitor);
//   file.finish();
#pragma once

#include <memory>

#include "image/mask.hpp"
#include "io/file/file.hpp"

namespace voxphys {

/// ParaView takes six components for a symmetric tensor in the order xx, yy, zz, xy, yz, xz.
struct CellField {
  std::string name;
  /// Empty for a scalar.
  std::vector<std::string> components = {};
};

/// Points are in mm, in the geometry's coordinates; components are written as they are given.
/// Beside a slab, memory holds one bit for each corner of the box.
class VtkCells {
 public:
  /// Writes the cells. The mask must outlive this object, and this object its sinks.
  VtkCells(const Path& path, const Mask& cells, const Geometry& geometry,
           const std::vector<CellField>& fields);

  /// Takes dense float32 slabs of the mask's shape. Sinks may be fed in turn or one after another,
  /// but not from two threads at once.
  std::unique_ptr<VolumeSink> sink(std::size_t field, std::size_t component = 0);

  /// In place of a field's sinks: the values of the mask's voxels only, x fastest, with alternating
  /// components.
  void write_packed(std::size_t field, std::span<const float> values);

  /// Follows the finish() of a sink for every component. Without it no file appears.
  void finish();

 private:
  class ComponentSink;

  /// Where a field's values start in the file, and which of its components are complete.
  struct Block {
    std::int64_t offset;
    std::vector<bool> finished;
  };

  OutputFile file_;
  const Mask& cells_;
  std::vector<Block> blocks_;
};

}  // namespace voxphys
