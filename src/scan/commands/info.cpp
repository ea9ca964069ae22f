#include "scan/commands/info.hpp"

namespace voxphys {

OptionList describe(InfoOptions& options) {
  return describe(options.scan) + describe(options.run);
}

ScanSummary info(const InfoOptions& options, Session& session) {
  InfoOptions given = options;
  return run_scan_job("info", describe(given), options.run, session, [&] {
    const auto scan = prepare_scan(options.scan, session.monitor);
    ScanSummary summary{.info = scan->info(), .statistics = measure_volume(*scan, session.monitor)};
    if (options.scan.threshold) summary.add(segment(*scan, options.scan, session.monitor));
    return summary;
  });
}

Command info_command() {
  return command_of(info, "info", "Show a scan's size, values and calibration",
                    "voxphys info radius.aim");
}

}  // namespace voxphys
