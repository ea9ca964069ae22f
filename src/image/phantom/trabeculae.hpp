// Draws a network of rods and plates that looks like trabecular bone.
#pragma once

#include "image/mask.hpp"
#include "image/phantom/phantom.hpp"

namespace voxphys {

/// The lattice's spacing is searched for until the bone has the phantom's volume fraction.
Mask draw_trabeculae(const TrabecularPhantom& phantom);

}  // namespace voxphys
