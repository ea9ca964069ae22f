// A result's keys and values as people read them, in a terminal or in a report.
#pragma once

#include "job/result_keys.hpp"

namespace VOXPHYS_INTERNAL voxphys {

using Cells = std::vector<std::vector<std::string>>;

/// Numbers get so many significant digits, lists get commas, and round-off is 0.
std::string value_text(const Key& key, int digits = 5);

/// The value with its unit.
std::string quantity_text(const Key& key);

/// The label with the unit in brackets.
std::string heading_text(const Key& key);

/// Whether the key is present and has something to show.
bool has_content(const Key& key);

/// The cells of a list of records, of a matrix or of a record, with the members that are at least
/// as prominent as `least`. The first row holds the heads, and is empty unless it is a list of
/// records. There are no rows at all for a value that fits on a line.
Cells table_cells(const Key& key, Prominence least);

/// The rows with their columns aligned.
std::string aligned(const Cells& cells, std::string_view indent);

/// The numbers that matter most, then the other findings, the tables, and the model.
std::string findings_text(const Keys& keys);

}  // namespace VOXPHYS_INTERNAL voxphys
