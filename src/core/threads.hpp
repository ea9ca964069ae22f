// Loops over all cores. A loop inside another runs on one thread.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The cores that the process may use: OMP_NUM_THREADS if it is set, else the least that the
/// affinity mask, the control groups' quotas and an equal share among `processes` allow.
int default_thread_count(int processes = 1);

/// How many threads a parallel loop that starts here would get.
int thread_count();

/// Sets the calling thread's team size until the end of the scope, where its helpers end.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

 private:
  int previous_;
};

/// Calls `body(thread, i)` for every i below `count`, handing out one i at a time. `thread` lies
/// below thread_count(). An exception reaches the caller.
void parallel_for_thread(std::int64_t count, const std::function<void(int, std::int64_t)>& body);

/// The same with a default-constructed `State` for each thread, as scratch or for partial results.
template <class State, class Body>
std::vector<State> parallel_for_with(std::int64_t count, const Body& body) {
  struct alignas(64) Apart {
    State state{};
  };
  std::vector<Apart> apart(thread_count());
  parallel_for_thread(count, [&](int thread, std::int64_t i) { body(apart[thread].state, i); });
  std::vector<State> states;
  states.reserve(apart.size());
  for (Apart& each : apart) states.push_back(std::move(each.state));
  return states;
}

/// The sum of `term(i)`.
template <class Term>
std::int64_t parallel_sum(std::int64_t count, const Term& term) {
  std::int64_t total = 0;
  const auto add = [&](std::int64_t& sum, std::int64_t i) { sum += term(i); };
  for (const std::int64_t sum : parallel_for_with<std::int64_t>(count, add)) total += sum;
  return total;
}

/// Calls `body(i)` for every i below `count`. Each call should be worth a microsecond or more.
template <class Body>
void parallel_for(std::int64_t count, const Body& body) {
  parallel_for_thread(count, [&](int /*thread*/, std::int64_t i) { body(i); });
}

/// The same for a light body: threads take thousands of indices at a time.
template <class Body>
void parallel_each(std::int64_t count, const Body& body) {
  constexpr std::int64_t kGrain = 8192;
  parallel_for((count + kGrain - 1) / kGrain, [&](std::int64_t chunk) {
    const std::int64_t end = std::min(count, (chunk + 1) * kGrain);
    for (std::int64_t i = chunk * kGrain; i < end; ++i) body(i);
  });
}

void parallel_copy(std::span<const std::byte> from, std::byte* to);

}  // namespace VOXPHYS_INTERNAL voxphys
