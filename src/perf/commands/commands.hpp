// The commands that list, measure and model machines.
#pragma once

#include "job/job.hpp"

namespace voxphys {

Command devices_command();
Command bench_command();
Command model_command();

}  // namespace voxphys
