// The pattern of a matrix in a Matrix Market file.
#pragma once

#include <string>

#include "perf/sparse_pattern.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::perf {

/// The pattern owns the matrix. Throws an InputError if that has no entries.
SparsePattern read_pattern(const std::string& path, Monitor& monitor);

}  // namespace voxphys::perf
