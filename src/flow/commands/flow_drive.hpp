// From the user's options to the blood, the inflow and the outlets.
#pragma once

#include "flow/commands/flow_vessel.hpp"

namespace voxphys {

/// Without its outlets, which are known only when the vessel has its cells.
FlowCase case_of(const FlowOptions& options, JobRun& run);
std::vector<OutletBed> outlets_of(const DriveOptions& options, const VesselModel& model);

/// Such as "split by area".
std::string outlet_condition(const DriveOptions& options);

}  // namespace voxphys
