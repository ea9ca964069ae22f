// report.html for an elastoplastic analysis.
#pragma once

#include "bone/commands/plasticity.hpp"

namespace voxphys::physics::bone {

/// `sense` is the sign of the test, and `strains` the plastic strain of each cell. All ranks call
/// it. Does nothing unless the run reports.
void write_plasticity_report(const PlasticityResult& result, const ScanModel& scan,
                             const Loading& loading, double sense, Array<float> strains,
                             const Analysis& analysis, JobRun& run);

}  // namespace voxphys::physics::bone
