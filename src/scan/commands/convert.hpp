// Writes a scan, as read or as prepared, in another format.
#pragma once

#include "scan/commands/scan.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {

struct ConvertOptions {
  ScanOptions scan;
  std::string output;
  std::optional<std::string> values;
  std::optional<std::string> type;
  bool keep_log = false;
  RunOptions run;
};

OptionList describe(ConvertOptions& options);
ScanSummary convert(const ConvertOptions& options, Session& session);
Command convert_command();

}  // namespace voxphys
