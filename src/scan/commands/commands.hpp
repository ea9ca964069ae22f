#pragma once

#include "job/job.hpp"

namespace voxphys {

Command info_command();
Command convert_command();
Command phantom_command();

}  // namespace voxphys
