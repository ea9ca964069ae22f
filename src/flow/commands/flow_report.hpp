#pragma once

#include "flow/commands/flow.hpp"
#include "flow/commands/flow_checkpoint.hpp"

namespace voxphys {

/// On the first rank. The streamlines and the wall's load are those of `shown`.
void write_flow_report(const FlowResult& result, BloodFlow& flow, const FlowFrame& shown,
                       JobRun& run);

}  // namespace voxphys
