// The help texts and the reference page, which come from the commands' option lists.
#pragma once

#include "job/job.hpp"

namespace voxphys::cli {

/// `voxphys run`. Its job has only options: the work is that of the case file's command.
const Command& run_command();

std::string overview();
std::string help_for(const Command& command);

/// docs/options.md
std::string reference_page();

/// docs/results.md
std::string results_page();

}  // namespace voxphys::cli
