#pragma once

#include "core/threads.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

/// Each thread sorts a run, and then merges one range of values from all runs.
template <class T, class Less>
void parallel_sort(Array<T>& items, const Less& less) {
  const std::int64_t count = std::ssize(items);
  const std::int64_t parts = std::clamp<std::int64_t>(count / 4096, 1, thread_count());
  const auto run = [&](std::int64_t i) { return items.begin() + count * i / parts; };
  parallel_for(parts, [&](std::int64_t i) { std::sort(run(i), run(i + 1), less); });
  if (parts == 1) return;

  constexpr std::int64_t kSamples = 64;
  std::vector<T> samples(kSamples * parts);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = items[count * i / samples.size()];
  std::sort(samples.begin(), samples.end(), less);
  const auto range_in = [&](std::int64_t i, std::int64_t range) {
    if (range == 0 || range == parts) return run(range == 0 ? i : i + 1);
    return std::lower_bound(run(i), run(i + 1), samples[kSamples * range], less);
  };
  Array<T> merged(count);
  parallel_for(parts, [&](std::int64_t range) {
    auto begin = merged.begin();
    for (std::int64_t i = 0; i < parts; ++i) begin += range_in(i, range) - run(i);
    auto end = begin;
    for (std::int64_t i = 0; i < parts; ++i) {
      const auto middle =
          std::exchange(end, std::copy(range_in(i, range), range_in(i, range + 1), end));
      // Nearly sorted input leaves most of what is there in place.
      if (middle != end)
        std::inplace_merge(std::upper_bound(begin, middle, *middle, less), middle, end, less);
    }
  });
  items = std::move(merged);
}

}  // namespace voxphys
