// From an STL file or a scan to a vessel with the inlet that the user names.
#pragma once

#include "flow/vessel/ends.hpp"
#include "job/job_run.hpp"
#include "report/picture.hpp"
#include "voxphys/flow.hpp"

namespace voxphys::physics::flow {

/// The vessel has no cells yet. Without an inlet this throws an InputError that lists the openings,
/// and leaves their picture in the folder `out`.
VesselModel read_vessel(const VesselOptions& options, const std::optional<std::string>& out,
                        JobRun& run);

/// The surface with each opening's number, and the inlet's in red if it `has_inlet`.
Picture draw_openings(const Vessel& vessel, bool has_inlet);

}  // namespace voxphys::physics::flow
