// Writes a generated scan.
#pragma once

#include "image/phantom/phantom.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {

enum class PhantomKind { kTrabecular, kSolid };

struct PhantomOptions {
  std::string output;
  PhantomKind kind = PhantomKind::kTrabecular;
  std::vector<double> size{static_cast<double>(TrabecularPhantom{}.shape[0])};
  std::vector<double> voxel_size;
  double volume_fraction = TrabecularPhantom{}.volume_fraction;
  std::optional<double> strut_thickness;
  std::int64_t seed = static_cast<std::int64_t>(TrabecularPhantom{}.seed);
  std::optional<Scan> mirror;
  std::vector<double> copies{2};
  RunOptions run;
};

OptionList describe(PhantomOptions& options);
ScanSummary phantom(const PhantomOptions& options, Session& session);
Command phantom_command();

}  // namespace voxphys
