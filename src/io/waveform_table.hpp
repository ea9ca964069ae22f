// One cycle of a flow, from a CSV file. docs/flow.md describes it.
#pragma once

#include <optional>
#include <vector>

#include "io/bytes.hpp"

namespace voxphys {

/// In the file's units. Times rise from 0 and stay below the period.
struct WaveformTable {
  std::vector<double> times, flows;
  double period;
  /// What a 1 in each column is, if its heading says.
  std::optional<double> seconds, ml_per_s;
};

/// Every fault is an InputError that names the path, and the row if there is one.
WaveformTable parse_waveform(const Path& path, std::string_view text);

}  // namespace voxphys
