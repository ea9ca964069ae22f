// ParOSol's input: the group /Image_Data of an HDF5 file.
#pragma once

#include "bone/model/cell_table.hpp"
#include "io/file/bytes.hpp"

namespace voxphys::physics::bone {

struct ParosolInput {
  /// It has all of the bone, and no box yet.
  Model model;
  std::shared_ptr<const CellTable> cells;
  Conditions conditions;
  std::vector<std::string> notes;
};

/// Gives the MPa in one unit of the image, from its values that are not 0.
using UnitChoice = std::function<double(const Array<float>&)>;

/// `voxel_size` overrides the file's.
ParosolInput read_parosol(const Path& path, const UnitChoice& unit_of,
                          const std::optional<Vector3>& voxel_size, Monitor& monitor);

}  // namespace voxphys::physics::bone
