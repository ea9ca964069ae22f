// The commands of this physics, and the declarations of their options and results.
#pragma once

#include "job/job.hpp"

namespace voxphys {

struct FlowOptions;
struct FlowResult;

OptionList describe(FlowOptions& options);
Keys describe(const FlowResult& result);

Command flow_command();
Command permeability_command();

}  // namespace voxphys
