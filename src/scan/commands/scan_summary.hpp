// What the jobs that only read or write a scan have in common.
#pragma once

#include "image/statistics.hpp"
#include "job/facts.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {

/// The result of `info`, `convert` and `phantom`. Ranks other than the first get an empty one.
struct ScanSummary : Result {
  VolumeInfo info;
  Statistics statistics;
  /// In stored units.
  std::optional<double> threshold = {};
  std::optional<double> volume_fraction = {};

  void add(const Segmentation& segmentation) {
    threshold = segmentation.threshold;
    volume_fraction = segmentation.volume_fraction;
  }
};

void to_json(Json& json, const ScanSummary& summary);

/// Does the work on the first rank, with the threads asked for, and writes result.json if asked.
ScanSummary run_scan_job(const std::string& command, const OptionList& options,
                         const RunOptions& run, Session& session,
                         const std::function<ScanSummary()>& work);

/// Refuses a file that cannot be written, one of the inputs, or without `overwrite` any that
/// exists. OutputFile refuses the inputs that only show while the scan is read.
void check_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                  bool overwrite);

/// Writes to a sink or a file, and describes what was written.
ScanSummary write_scan(VolumeSource& source, VolumeSink& sink, Monitor& monitor);
ScanSummary write_scan(VolumeSource& source, const std::string& output, Monitor& monitor);

}  // namespace voxphys
