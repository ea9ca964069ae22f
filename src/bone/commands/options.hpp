// The options that the commands on bone share.
#pragma once

#include "job/option.hpp"
#include "voxphys/bone.hpp"

namespace VOXPHYS_INTERNAL voxphys {

OptionList describe(ModelOptions& options);
OptionList describe(LoadingOptions& options);
OptionList describe(FieldOptions& options);
OptionList describe(SolverOptions& options);
OptionList describe(BoneOptions& options);
OptionList describe(SolveOptions& options);

}  // namespace VOXPHYS_INTERNAL voxphys

namespace voxphys::physics::bone {

Option axis_option(Axis& axis);
Option keep_option(Keep& keep);

}  // namespace voxphys::physics::bone
