#include "engine/kernels/cpu_routine.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "device/device.hpp"

namespace voxphys {
namespace {

std::string_view instruction_set(std::string_view wish) {
  static const std::vector<DeviceInfo> kSets = list_devices(Backend::kCpu);
  std::string names;
  for (const DeviceInfo& each : kSets) {
    if (wish.empty() || wish == each.name) return each.name;
    names += (names.empty() ? "" : ", ") + each.name;
  }
  throw ResourceError("this processor has no instruction set {}, only {}", wish, names);
}

constexpr std::size_t kMaxKept = std::size_t{64} << 20;

/// Workspaces end in the reverse order of their start, so each depth finds its own block again.
thread_local std::vector<Array<std::byte>> spare_blocks;
thread_local bool in_task = false;

}  // namespace

Index second_level_cache_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const Index kBytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (kBytes > 0) return std::clamp<Index>(kBytes, 256 << 10, 2 << 20);
#endif
  return 1 << 20;
}

KernelOptions with_registers_up_to(Index bytes, KernelOptions options) {
  std::string_view& name = options.instruction_set = instruction_set(options.instruction_set);
  if (name == "avx512" && bytes < 64) name = "avx2";
  if (name == "avx2" && bytes < 32) name = "baseline";
  return options;
}

CpuRoutine::CpuRoutine(const Program& program, Precision precision, std::string_view name,
                       const KernelOptions& options) {
  const std::string_view wanted = instruction_set(options.instruction_set);
  for (const CpuBuild& build : program.cpu) {
    if (build.instruction_set != wanted || build.precision != precision) continue;
    for (kernel_ = build.kernels; kernel_->name != nullptr; ++kernel_) {
      if (name == kernel_->name) return;
    }
  }
  throw std::logic_error("there is no kernel " + std::string(name));
}

void CpuRoutine::refuse() const {
  throw std::logic_error(std::string("wrong arguments for the kernel ") + kernel_->name);
}

Workspace::Workspace(std::size_t bytes) {
  if (!spare_blocks.empty()) {
    block_ = std::move(spare_blocks.back());
    spare_blocks.pop_back();
  }
  if (bytes > kMaxKept) {
    require_memory(bytes, "The kernel's work array", "Use a smaller size, or single precision.");
  }
  // A block that is to fill the cache lies on huge pages, which spread evenly over its sets.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t alignment = bytes > kHugePage / 16 ? kHugePage : 1;
  const std::size_t room = parts_of(bytes, alignment) * alignment + (alignment & kHugePage);
  if (block_.size() < room) block_ = Array<std::byte>(room);
  start_ = block_.data() + (-std::bit_cast<std::uintptr_t>(block_.data()) & (alignment - 1));
}

Workspace::~Workspace() {
  std::size_t kept = block_.size();
  for (const auto& block : spare_blocks) kept += block.size();
  if (kept <= kMaxKept) spare_blocks.push_back(std::move(block_));
}

void run_tasks(Index count, bool threaded, Monitor* monitor,
               const std::function<void(Index)>& task) {
  if (!threaded || count == 1) {
    for (Index i = 0; i < count; ++i) {
      if (monitor != nullptr && !in_task && i > 0) monitor->check();
      task(i);
    }
    return;
  }
  struct Inside {
    bool nested = std::exchange(in_task, true);
    ~Inside() { in_task = nested; }
  };
  parallel_for_thread(count, [&](int thread, Index i) {
    const Inside inside;
    if (monitor != nullptr && thread == 0 && !inside.nested) monitor->check();
    task(i);
  });
}

}  // namespace voxphys
