#pragma once

#include "voxphys/export.hpp"

namespace VOXPHYS_API voxphys {

/// The release, such as "0.1.0".
const char* version();

}  // namespace VOXPHYS_API voxphys
