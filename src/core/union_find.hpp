#pragma once

#include <atomic>
#include <cstdint>

#include "core/threads.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

/// Disjoint sets that many threads may unite at once. A set's root is its lowest member, so the
/// outcome does not depend on the order.
class UnionFind {
 public:
  explicit UnionFind(std::uint32_t count) : parents_(count) {
    parallel_each(count, [&](std::uint32_t i) { parents_[i] = i; });
  }

  std::uint32_t find(std::uint32_t item) {
    for (;;) {
      const std::uint32_t above = parent(item).load(std::memory_order_relaxed);
      const std::uint32_t next = parent(above).load(std::memory_order_relaxed);
      if (next == above) return above;
      parent(item).store(next, std::memory_order_relaxed);
      item = next;
    }
  }

  void unite(std::uint32_t a, std::uint32_t b) {
    for (;;) {
      a = find(a);
      b = find(b);
      if (a == b) return;
      if (a > b) std::swap(a, b);
      std::uint32_t expected = b;
      if (parent(b).compare_exchange_weak(expected, a, std::memory_order_relaxed)) return;
    }
  }

  /// Ends the use of the sets, and gives each item the number of its set. Sets are numbered in the
  /// order of their roots.
  Array<std::uint32_t> number(std::uint32_t& sets) && {
    sets = 0;
    for (std::size_t i = 0; i < parents_.size(); ++i) {
      parents_[i] = parents_[i] == i ? sets++ : parents_[parents_[i]];
    }
    return std::move(parents_);
  }

 private:
  std::atomic_ref<std::uint32_t> parent(std::uint32_t item) {
    return std::atomic_ref(parents_[item]);
  }

  Array<std::uint32_t> parents_;
};

}  // namespace voxphys
