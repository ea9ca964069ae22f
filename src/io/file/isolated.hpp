// For libraries that abort, print or allocate without bound when a file is corrupt.
#pragma once

#include <functional>

#include "io/file/bytes.hpp"

namespace voxphys {

/// Fills its share of the results from a file. It throws, or ends its process, if it cannot.
using IsolatedReader = std::function<void(const Path&, std::span<std::byte>)>;

/// Calls the reader for each file with an equal share of `results`, in as many child processes as
/// there are threads. A child is silent and has limited memory and time. A file that it does not
/// survive is an InputError.
void read_isolated(std::span<const Path> files, std::span<std::byte> results,
                   const IsolatedReader& reader);

}  // namespace voxphys
