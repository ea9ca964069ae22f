// The choice among the arrays of a file that can hold several.
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

/// The index of the name that the options give, with or without a slash before it, or of the only
/// one. Anything else is an InputError that lists the names.
std::size_t choose_data_set(const Path& path, const std::vector<std::string>& names,
                            const ReadOptions& options);

/// For a file that offers no choice: throws an InputError if the options make one.
void refuse_data_set(const Path& path, const ReadOptions& options);

}  // namespace voxphys
