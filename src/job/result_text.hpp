// A result's keys and values as people read them, in a terminal or in a report.
#pragma once

#include "job/job.hpp"

namespace voxphys {

struct Caption {
  std::string label;
  std::string unit;
};

/// "failure_load_N" gives "Failure load" and "N".
Caption caption_of(std::string_view key);

/// Numbers get so many significant digits, and lists commas.
std::string value_text(const Json& value, int digits = 5);

/// The value with the key's unit.
std::string quantity_text(std::string_view key, const Json& value);

/// A sentence on the energy that the job used, or nothing if the result does not have it.
std::string energy_text(const Json& result);

/// Whether a key tells how the job ran, and not what it found.
bool is_bookkeeping(std::string_view key);

/// The cells of a list of objects, of a matrix or of an object. The first row holds the heads, and
/// is empty unless it is a list of objects. No rows at all for a value that fits on a line.
std::vector<std::vector<std::string>> table_cells(const Json& value);

/// Indented, with a line end. Bytes that are no UTF-8 are replaced.
std::string json_text(const Json& json);

}  // namespace voxphys
