#include "perf/stopwatch.hpp"

#include <algorithm>

#include "core/timer.hpp"

namespace voxphys::perf {

double Stopwatch::time(const std::function<void()>& call) const {
  constexpr double kBatchSeconds = 0.002;
  const auto batch = [&](int calls) {
    monitor.check();
    const Timer timer;
    for (int i = 0; i < calls; ++i) call();
    device.finish();
    return std::max(timer.seconds(), 1e-9) / calls;
  };
  batch(1);
  const Timer timer;
  double shortest = batch(1);
  const int calls = 1 + static_cast<int>(std::min(seconds, kBatchSeconds) / shortest);
  while (timer.seconds() < seconds) shortest = std::min(shortest, batch(calls));
  return shortest;
}

}  // namespace voxphys::perf
