// What the commands that only read or write a scan have in common.
#pragma once

#include "image/statistics.hpp"
#include "job/job_run.hpp"
#include "scan/commands/scan.hpp"
#include "scan/output.hpp"
#include "voxphys/scan_commands.hpp"

namespace voxphys {

Keys describe(const ScanSummary& summary);

ScanSummary summary_of(const VolumeInfo& info, const Statistics& statistics);
void add_segmentation(const Segmentation& segmentation, ScanSummary& summary);

/// Does the work on the first rank, with the threads asked for, and writes result.json if asked.
ScanSummary run_scan_job(const std::string& command, const OptionList& options,
                         const RunOptions& run, Session& session,
                         const std::function<ScanSummary(Monitor&)>& work);

/// As check_output(), but a session that keeps its results may leave the output out.
void check_scan_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                       const RunOptions& run, const Session& session);

/// Writes to a sink, and describes what was written.
ScanSummary write_scan(VolumeSource& source, VolumeSink& sink, Monitor& monitor);
ScanSummary write_scan(VolumeSource& source, const std::string& output, Monitor& monitor);

/// Puts the voxels into the summary's scan. They were made from `origin`, if there is one.
ScanSummary hold_scan(VolumeSource& source, const std::optional<Scan>& origin, Monitor& monitor);

}  // namespace voxphys
