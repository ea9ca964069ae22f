// What a scan holds, as read or as prepared.
#pragma once

#include "scan/commands/scan.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {

struct InfoOptions {
  ScanOptions scan;
  RunOptions run;
};

OptionList describe(InfoOptions& options);
ScanSummary info(const InfoOptions& options, Session& session);
Command info_command();

}  // namespace voxphys
