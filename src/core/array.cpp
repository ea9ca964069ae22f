#include "voxphys/array.hpp"

#include <sys/mman.h>

#include <cstdint>

namespace voxphys {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr std::size_t kHugePage = std::size_t{2} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMappedFrom = SIZE_MAX;  // The sanitizer guards only the heap.
#else
constexpr std::size_t kMappedFrom = std::size_t{256} << 10;
#endif

}  // namespace

void* allocate_block(std::size_t bytes) {
  if (bytes < kMappedFrom) return ::operator new(bytes, kAlignment);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void release_block(void* block, std::size_t bytes) noexcept {
  if (bytes < kMappedFrom) {
    ::operator delete(block, kAlignment);
  } else {
    munmap(block, bytes);
  }
}

}  // namespace voxphys
