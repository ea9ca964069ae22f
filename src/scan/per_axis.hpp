// Settings that have a value for each axis.
#pragma once

#include <string_view>
#include <vector>

#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// A setting's one positive value for all axes, or its three.
Vector3 per_axis(const std::vector<double>& values, std::string_view setting);
Index3 whole_per_axis(const std::vector<double>& values, std::string_view setting);

}  // namespace VOXPHYS_INTERNAL voxphys
