// The parts of `voxphys heat`.
#pragma once

#include "heat/problem/environment.hpp"
#include "job/job_run.hpp"
#include "voxphys/heat.hpp"

namespace voxphys {

OptionList describe(HeatOptions& options);
Keys describe(const HeatResult& result);

}  // namespace voxphys

namespace voxphys::physics::heat {

/// Throws an InputError for an option that would have no effect on this input or this problem.
void refuse_idle_options(const HeatOptions& options, bool is_deck);

/// The run must outlive it.
Environment environment_of(JobRun& run);

/// Both finish the run.
HeatResult run_deck(const HeatOptions& options, JobRun& run);
HeatResult run_scan(const HeatOptions& options, JobRun& run);

}  // namespace voxphys::physics::heat
