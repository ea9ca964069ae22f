// Supports and loads as texts, such as "z=0 x=10:20 ux=0 uy=0 uz=-10um".
#pragma once

#include "job/option.hpp"
#include "voxphys/bone.hpp"

namespace voxphys::physics::bone {

Option support_option(std::vector<BoneSupport>& supports);
Option load_option(std::vector<BoneLoad>& loads);

}  // namespace voxphys::physics::bone
