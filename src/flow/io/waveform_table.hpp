// One cycle of a flow, from a CSV file. docs/flow.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/vessel/waveform.hpp"
#include "io/file/bytes.hpp"

namespace voxphys::physics::flow {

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

struct WaveformFile {
  Waveform inflow;
  /// The same flow with its units converted after all other arithmetic and without rounding, if
  /// that differs in the last bits. A checkpoint of format version 1 may have its fingerprint.
  std::optional<Waveform> unrounded = {};
  /// What the user should know.
  std::vector<std::string> notes = {};
};

/// Scales the table to the mean in mL/s and stretches it to the period in s, if they are given.
WaveformFile read_waveform(const Path& path, std::optional<double> mean,
                           std::optional<double> period);

}  // namespace voxphys::physics::flow
