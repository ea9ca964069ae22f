// The container for anything that grows with the model.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_API voxphys {

/// 64-byte aligned. Large blocks lie on huge pages and return to the system when released.
void* allocate_block(std::size_t bytes);
void release_block(void* block, std::size_t bytes) noexcept;

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class U>
  explicit BlockAllocator(const BlockAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { release_block(block, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BlockAllocator&) const = default;
};

/// A vector that leaves `Array<T>(n)` and `resize(n)` uninitialised, so that the threads which use
/// the memory are the first to touch it. `Array<T>(n, value)` fills as usual.
template <class T>
using Array = std::vector<T, BlockAllocator<T>>;

}  // namespace VOXPHYS_API voxphys
