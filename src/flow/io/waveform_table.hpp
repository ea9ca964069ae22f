// One cycle of a flow, from a CSV file. docs/flow.md describes it.
#pragma once

#include <vector>

#include "io/file/bytes.hpp"

namespace voxphys {

/// Times rise from 0 and stay below the period.
struct WaveformTable {
  std::vector<double> times, flows;
  double period = 0;
  /// Whether the file states units, so that the times are in s and the flows in mL/s.
  bool has_time_unit = false;
  bool has_flow_unit = false;
};

/// Every fault is an InputError that names the path, and the row if there is one.
WaveformTable parse_waveform(const Path& path, std::string_view text);

}  // namespace voxphys
