// The command of electrostatics.
#pragma once

#include "job/job.hpp"

namespace voxphys {

Command potential_command();

}  // namespace voxphys
