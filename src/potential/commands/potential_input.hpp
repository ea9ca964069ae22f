// The files that voxphys potential reads.
#pragma once

#include "potential/commands/potential.hpp"
#include "potential/io/text_grid.hpp"

namespace voxphys {

constexpr double kAngstromsInMm = 1e7;

enum class ChargeFile { kPqr, kXyz, kCube, kOpenDx, kScan };

/// By the name's ending, before any .gz.
ChargeFile kind_of(std::string_view path);

/// In elementary charges for each cubic angstrom. The run gets a note on the unit that was taken.
TextGrid read_density(const PotentialOptions& options, JobRun& run);

}  // namespace voxphys
