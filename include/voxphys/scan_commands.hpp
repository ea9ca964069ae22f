// The commands that describe, convert and generate scans.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "voxphys/result.hpp"
#include "voxphys/run.hpp"
#include "voxphys/scan.hpp"

namespace VOXPHYS_API voxphys {

/// The stored values of a scan. Voxels that are NaN count only in `nans`.
struct ScanStatistics {
  double min = 0;
  double max = 0;
  double sum = 0;
  std::int64_t nonzero = 0;
  std::int64_t nans = 0;
};

/// The result of info(), convert() and phantom(). Ranks other than the first get an empty one.
struct ScanSummary : Result {
  VolumeInfo info;
  ScanStatistics statistics;
  /// In stored units.
  std::optional<double> threshold = {};
  /// The bone's share of the box, or of the mask if there is one.
  std::optional<double> volume_fraction = {};
  /// What the command made. From info(), it is the scan with its steps, which reads the input when
  /// it is used. Otherwise it is the file that was written, or without an output voxels in memory.
  /// A .vtu file gives none.
  std::optional<Scan> scan = {};
};

struct InfoOptions {
  ScanOptions scan;
  RunOptions run;
};

/// Finds what a scan holds, as it is read or as it is prepared.
ScanSummary info(const InfoOptions& options, Session& session = quiet_session());

struct ConvertOptions {
  ScanOptions scan;
  /// A file whose ending names its format. If this is empty, the result holds the voxels.
  std::string output;
  /// "HU" or "mgHA", for calibrated values in place of the stored ones.
  std::optional<std::string> values;
  /// One of kTypeNames.
  std::optional<std::string> type;
  /// From AIM to AIM, copies the processing log, which can name the patient.
  bool keep_log = false;
  RunOptions run;
};

/// Writes the prepared scan. With a threshold it has 0 and 1.
ScanSummary convert(const ConvertOptions& options, Session& session = quiet_session());

enum class PhantomKind { kTrabecular, kSolid };

struct PhantomOptions {
  /// A file whose ending names its format. If this is empty, the result holds the voxels.
  std::string output;
  PhantomKind kind = PhantomKind::kTrabecular;
  /// In voxels.
  std::vector<double> size{160};
  /// In mm. By default it is 0.03, or that of the mirrored scan.
  std::vector<double> voxel_size;
  /// From 0.01 to 0.8.
  double volume_fraction = 0.2;
  /// The mean diameter of a strut, in mm. By default it is 5 voxels.
  std::optional<double> strut_thickness;
  std::int64_t seed = 1;
  /// A scan to enlarge by reflecting it at its faces, in place of a generated one.
  std::optional<Scan> mirror;
  /// How often the mirrored scan stands along each axis.
  std::vector<double> copies{2};
  RunOptions run;
};

/// Generates trabecular bone or a solid block, as 0 and 1, or mirrors a scan.
ScanSummary phantom(const PhantomOptions& options, Session& session = quiet_session());

}  // namespace VOXPHYS_API voxphys
