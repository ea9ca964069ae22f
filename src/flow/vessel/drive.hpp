// The blood and the outlet conditions that the user's settings stand for.
#pragma once

#include "flow/vessel/ends.hpp"
#include "flow/vessel/flow_case.hpp"

namespace voxphys::physics::flow {

Blood blood_of(const DriveOptions& options);

/// Returns one bed for each outlet that the vessel has kept. Their shares add up to 1.
std::vector<OutletBed> outlets_of(const DriveOptions& options, const VesselModel& model);

/// Such as "split by area".
std::string outlet_condition(const DriveOptions& options);

}  // namespace voxphys::physics::flow
