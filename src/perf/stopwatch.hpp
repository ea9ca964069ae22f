// Times calls that repeat.
#pragma once

#include <functional>

#include "device/device.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::perf {

struct Stopwatch {
  Device& device;
  Monitor& monitor;
  /// How long to repeat each call.
  double seconds;

  /// The minimum time of a call, over batches of some milliseconds. A first call is not counted: it
  /// compiles kernels and fills caches.
  double time(const std::function<void()>& call) const;
};

}  // namespace voxphys::perf
