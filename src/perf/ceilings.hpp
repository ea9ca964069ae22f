// What a device can do at best.
#pragma once

#include <filesystem>

#include "perf/machine.hpp"
#include "perf/stopwatch.hpp"

namespace voxphys {

const Program& ceiling_program();

}  // namespace voxphys

namespace voxphys::perf {

/// A machine with only the sizes of the data caches that `threads` threads have, as Linux lists
/// them. Threads of one core share its caches.
Machine listed_caches(const std::filesystem::path& sysfs, int threads);

/// Measures the watch's device, with all threads if it is the CPU. `scale` is 1, or less to try the
/// memory with too little data.
Machine measure_ceilings(const Stopwatch& watch, double scale);

}  // namespace voxphys::perf
