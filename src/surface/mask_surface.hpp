#pragma once

#include "image/mask.hpp"
#include "surface/surface.hpp"

namespace voxphys {

/// The faces between a mask's voxels and the rest, in the geometry's coordinates, with their steps
/// smoothed away. It is closed, and flat where the mask meets the faces of its box.
Surface surface_of(const Mask& mask, const Geometry& geometry);

}  // namespace voxphys
