// Which axes of a NRRD lie in space, and where its voxels are.
#pragma once

#include "io/file/header_fields.hpp"
#include "io/scan/stated_grid.hpp"

namespace voxphys {

struct NrrdAxes {
  std::vector<std::int64_t> sizes;
  /// The axes that become x, y and z; fewer for a picture.
  std::vector<std::size_t> spatial;
  /// The size of a first axis that lists the layers of a segmentation.
  std::int64_t layers = 1;

  Index3 shape() const;
};

/// Refuses an axis that is longer than 1 and is neither spatial nor, if allowed, one of layers.
NrrdAxes nrrd_axes(const HeaderFields& fields, bool allow_layers);

/// Throws an InputError for fields that make no sense.
void read_nrrd_grid(const HeaderFields& fields, const NrrdAxes& axes, StatedGrid& grid);

}  // namespace voxphys
