#include "jobs/heat_scan.hpp"

namespace voxphys {

OptionList describe(HeatScanOptions& /*options*/) {
  return {};
}

HeatResult heat_scan(const ScanOptions& scan, const HeatScanOptions& /*options*/,
                     const HeatSettings& /*settings*/, JobRun& /*run*/) {
  refuse(scan.scan, "this build solves no heat on scans");
}

}  // namespace voxphys
