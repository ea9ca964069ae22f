#include "scan/commands/commands.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {

OptionList describe(InfoOptions& options) {
  return describe(options.scan) + describe(options.run);
}

ScanSummary info(const InfoOptions& options, Session& session) {
  InfoOptions given = options;
  return run_scan_job("info", describe(given), options.run, session, [&](Monitor& monitor) {
    const auto scan = prepare_scan(options.scan, monitor);
    ScanSummary summary = summary_of(scan->info(), measure_volume(*scan, monitor));
    if (options.scan.threshold) add_segmentation(segment(*scan, options.scan, monitor), summary);
    summary.scan = with_steps(options.scan);
    return summary;
  });
}

Command info_command() {
  return command_of(info, "info", "Show a scan's size, values and calibration",
                    "voxphys info radius.aim");
}

}  // namespace voxphys
