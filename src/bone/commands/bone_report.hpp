// report.html for a mechanical test.
#pragma once

#include "bone/commands/bone.hpp"
#include "report/miniature.hpp"
#include "report/page.hpp"

namespace voxphys {

/// Of a value for each cell, on a scale that covers this share of them. Only the first rank gets
/// it.
std::optional<Miniature> miniature_of(const std::string& name, const Array<float>& values,
                                      double share, const Analysis& analysis, JobRun& run);

/// The slices under a heading, and a remark if they are coarser than the model.
void add_slice_section(Page& page, const Miniature& field);

/// Shows the analysis's last solution, times `factor`. All ranks call it. Does nothing unless the
/// run reports.
void write_bone_report(const BoneOptions& options, const BoneResult& result, const ScanModel& scan,
                       const Loading& loading, Analysis& analysis, double factor, JobRun& run);

}  // namespace voxphys
