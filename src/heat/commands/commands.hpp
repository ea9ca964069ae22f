// The command of heat conduction, for the program's list.
#pragma once

#include "job/job.hpp"

namespace voxphys {

Command heat_command();

}  // namespace voxphys
