// STL files, binary or text. They state no unit.
#pragma once

#include "io/file/bytes.hpp"
#include "surface/surface.hpp"

namespace voxphys {

/// Tells by the name of the file, or else by its content.
bool is_stl(const Path& path);

/// Corners with equal coordinates become one point. Points and triangles keep the file's order.
Surface read_stl(const Path& path);

}  // namespace voxphys
