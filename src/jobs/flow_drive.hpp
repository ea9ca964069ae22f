// From the user's options to the blood, the inflow and the outlets.
#pragma once

#include "jobs/flow_vessel.hpp"

namespace voxphys {

FlowCase case_of(const FlowOptions& options, const VesselModel& model, JobRun& run);

/// Such as "split by area".
std::string outlet_condition(const DriveOptions& options);

}  // namespace voxphys
