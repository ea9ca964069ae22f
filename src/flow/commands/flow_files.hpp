// A flow's files for ParaView and for spreadsheets, and its fields in memory.
#pragma once

#include "flow/commands/flow.hpp"
#include "flow/commands/flow_run.hpp"
#include "flow/commands/flow_vessel.hpp"

namespace voxphys {

/// Fails before the work if one of the user's files is in the way.
void reserve_flow_files(const FlowOptions& options, JobRun& run);

/// On the first rank. `last` is the present state. Returns the frame with the highest inflow.
FlowFrame write_flow_files(const FlowResult& result, const VesselModel& model, FlowRun& solved,
                           FlowFrame last, const FlowOptions& options, JobRun& run);

}  // namespace voxphys
