// Writes scans to files without losing any.
#pragma once

#include "voxphys/scan.hpp"

namespace voxphys {

/// Refuses a file that cannot be written, one of the inputs, or without `overwrite` any that
/// exists. OutputFile refuses the inputs that only show while the scan is read.
void check_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                  bool overwrite);

}  // namespace voxphys
