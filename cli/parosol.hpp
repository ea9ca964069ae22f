// What scripts that were written for ParOSol expect of the command line.
#pragma once

#include "job/job.hpp"

namespace voxphys::cli {

/// The words of the command line. A program that is called through a link named parosol runs that
/// command, whose flags may have underscores.
std::vector<std::string> with_parosol_spelling(int count, char** words);

}  // namespace voxphys::cli
