// An image for ParaView (.vti) with one field on its cells, at 4 or 5 bytes for each voxel.
#pragma once

#include "image/components.hpp"
#include "io/file/bytes.hpp"

namespace voxphys {

/// Takes float32 slabs of the mask's shape, and keeps the box. Voxels that the mask lacks are
/// hidden, and NaN. The mask must outlive the sink.
std::unique_ptr<VolumeSink> create_vtk_image(const Path& path, std::string_view field,
                                             const Mask& cells, const Box& box,
                                             const Geometry& geometry);

}  // namespace voxphys
