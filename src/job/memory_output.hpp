// Fields and the report for a caller that wants them in memory, with or without a folder.
#pragma once

#include <variant>

#include "core/array.hpp"
#include "image/volume.hpp"

namespace voxphys {

struct FieldVolume {
  std::string name;
  /// 1, 3 for a vector, or 6 for a tensor.
  int components = 1;
  /// One whole volume after another, in the order of Field's components.
  Array<float> values;
};

/// A field that lies on no grid, with a row for each node or element.
struct FieldTable {
  std::string name;
  int columns = 1;
  std::variant<Array<double>, Array<float>, Array<std::int32_t>> values;
};

/// For a session of one rank. The caller sets what it wants, and the job the rest.
struct MemoryOutput {
  bool wants_fields = false;
  bool wants_report = false;

  /// Whether the job has such a thing to give, wanted or not.
  bool has_fields = false;
  bool has_report = false;
  std::vector<FieldVolume> fields = {};
  std::vector<FieldTable> tables = {};
  /// Where the fields lie.
  Geometry geometry = {};
  /// A whole HTML page. A report that goes to a folder is kept here too.
  std::string report = {};
};

}  // namespace voxphys
