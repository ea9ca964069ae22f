// The commands of the diffusion codec.
#pragma once

#include "job/job.hpp"

namespace voxphys {

Command encode_command();
Command decode_command();
Command inpaint_command();

}  // namespace voxphys
