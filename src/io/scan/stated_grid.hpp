// The voxel size, origin and axes as a header states them, each of which may be absent or unusable.
#pragma once

#include <functional>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

struct StatedGrid {
  /// A negative side turns its axis round.
  std::optional<Vector3> spacing;
  /// The centre of the first voxel, in left-posterior-superior coordinates.
  std::optional<Vector3> origin;
  /// The direction of each index axis, as a vector of any length.
  std::optional<std::array<Vector3, 3>> directions;
  /// The millimetres in the unit of spacing and origin. Empty if the file names none.
  std::optional<double> unit;
  /// Why the spacing cannot be trusted, such as "its two voxel sizes differ". Empty if it can.
  std::string doubt;
};

/// Whether each direction has a finite length above zero.
bool are_directions(const std::array<Vector3, 3>& directions);

/// Sets the geometry and its facts from what `state` fills in. Where that throws an InputError or
/// gives junk, the voxel size stays unknown and a note has the cause, so that `voxel_size` is a way
/// out. A sheared grid is refused, since no voxel size describes it.
void set_grid(const Path& path, VolumeInfo& info, const std::function<void(StatedGrid&)>& state);

}  // namespace voxphys
