// What `bench` runs a kernel on, and `model` predicts it for.
#pragma once

#include <functional>
#include <memory>

#include "image/mask.hpp"
#include "perf/prediction.hpp"

namespace voxphys::perf {

/// What the user chose of a task, beside its kernel and its size.
struct TaskChoices {
  std::optional<Precision> precision = {};
  std::optional<std::int64_t> steps = {};
  std::optional<std::int64_t> skew = {};
  /// These read the user's matrix or scan, if there is one. It is in memory only while it is used.
  std::function<SparsePattern()> read_matrix = {};
  std::function<Mask()> read_mask = {};

  bool has_own_input() const { return read_matrix || read_mask; }
  /// The precision that was chosen, or else the one that the kernel mostly runs in.
  Precision precision_for(KernelKind kernel) const {
    return precision.value_or(is_solver(kernel) ? Precision::kSingle : Precision::kDouble);
  }
};

struct KernelInput {
  KernelTask task;
  /// The bone or the fluid.
  std::shared_ptr<const Mask> mask = {};
};

/// Reads the user's matrix or scan, and takes its size. Without one, a cube of finite elements, a
/// trabecular phantom or a pipe comes near `size`.
KernelInput kernel_input(KernelKind kernel, Precision precision, std::int64_t size,
                         const TaskChoices& choices, Monitor& monitor);

/// The memory of a whole bone or flow job: the solver's own estimate for the sample, grown to
/// `size`.
double job_bytes(const KernelInput& sample, double size);

}  // namespace voxphys::perf
