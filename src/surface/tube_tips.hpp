// Vessels that end without a sharp rim, as those of a segmentation do.
#pragma once

#include "surface/openings.hpp"

namespace voxphys {

/// Presses each rounded or ragged end of a tube flat, so that find_openings() sees a cap there, and
/// returns where. A tube keeps its width for 1.5 radii or more, which a sac does not.
std::vector<Vector3> flatten_tube_tips(ClosedSurface& surface, const std::vector<Opening>& known);

}  // namespace voxphys
