// A solved flow's files, its fields in memory, and its report.
#pragma once

#include "flow/io/result_files.hpp"
#include "job/job_run.hpp"

namespace voxphys::physics::flow {

Outputs flow_outputs(const std::shared_ptr<const FlowSolution>& solution, const FlowResult& result,
                     const ChosenFields& chosen);

/// Tells the user if any frames are missing from the series.
void note_lost_frames(std::int64_t lost, JobRun& run);

}  // namespace voxphys::physics::flow
