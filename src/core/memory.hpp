// What memory there is, so that a job can refuse before it starts.
#pragma once

#include <string>
#include <string_view>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Bytes that this process can still take: the least that the system, its control groups and its
/// address-space limit allow.
double available_memory();

/// Throws a ResourceError such as "`what` needs about 3.1 GB of memory, but 2 GB is free.
/// `remedy`".
void require_memory(double bytes, std::string_view what, std::string_view remedy);

/// Hands what the allocator holds of freed small blocks back to the system.
void return_free_memory();

/// For example "340 MB".
std::string format_bytes(double bytes);

}  // namespace VOXPHYS_INTERNAL voxphys
