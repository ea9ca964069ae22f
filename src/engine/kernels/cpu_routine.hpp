// Kernels of CPU_ONLY programs as plain functions, for callers that run their own loops over tiles.
#pragma once

#include <functional>

#include "device/program.hpp"
#include "engine/kernels/kernel_options.hpp"
#include "voxphys/array.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

template <class Real>
constexpr Precision kPrecisionOf =
    sizeof(Real) == sizeof(float) ? Precision::kSingle : Precision::kDouble;

/// The kernels of the dense and the sparse product, and of the stencil.
const Program& algebra_program();

/// The size of one core's cache, or a common size where the system does not tell.
Index second_level_cache_bytes();

/// The same options, but with registers of at most so many bytes, or else 16.
KernelOptions with_registers_up_to(Index bytes, KernelOptions options);

/// A kernel that runs as one group on the calling thread. Any number of threads may call it.
class CpuRoutine {
 public:
  /// Throws a ResourceError if this processor lacks the instruction set.
  CpuRoutine(const Program& program, Precision precision, std::string_view name,
             const KernelOptions& options = {});

  /// Nothing is converted: each value has the type of its parameter.
  template <class... Values>
  void operator()(Values... values) const {
    const std::size_t* size = kernel_->sizes;
    // NOLINTNEXTLINE(bugprone-sizeof-*, bugprone-inc-dec-in-conditions): a fold goes in order
    const bool fits = ((*size++ == sizeof(Values)) && ...);
    if (!fits || *size != 0) refuse();
    void* const arguments[] = {static_cast<void*>(&values)...};
    kernel_->run(0, 1, nullptr, arguments);
  }

 private:
  [[noreturn]] void refuse() const;

  const CpuKernel* kernel_ = nullptr;
};

/// Uninitialised memory, aligned to 64 bytes. The thread keeps up to 64 MB of it for later calls,
/// because fresh pages cost more than the work of a small call.
class Workspace {
 public:
  explicit Workspace(std::size_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  template <class T>
  T* as() {
    return reinterpret_cast<T*>(start_);
  }

 private:
  Array<std::byte> block_;
  std::byte* start_;
};

/// Calls `task(i)` for every i below `count`: on all threads if `threaded`, else on this one. The
/// calling thread asks the monitor before each of its tasks, unless it is itself inside a task.
void run_tasks(Index count, bool threaded, Monitor* monitor,
               const std::function<void(Index)>& task);

}  // namespace VOXPHYS_INTERNAL voxphys
