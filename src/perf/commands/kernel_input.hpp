// What `bench` runs a kernel on, and `model` predicts it for.
#pragma once

#include "flow/lattice/domain.hpp"
#include "job/facts.hpp"
#include "perf/prediction.hpp"

namespace voxphys {

struct TaskOptions {
  std::optional<std::string> precision;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> skew;
  std::optional<std::string> matrix;
  std::optional<Scan> scan;
  std::optional<std::string> threshold;
};

OptionList describe(TaskOptions& options);

/// The positional option KERNEL: a kernel's name, or one of `others`.
Option kernel_option(std::optional<std::string>& kernel, const std::vector<std::string>& others,
                     std::string help);

/// What --size means for each kernel.
constexpr const char* kSizeHelp =
    "The side for gemm, stencil and fft2d; the length for fft; the rows for spmv and ellpack; the "
    "elements or cells for bone and flow";

/// Throws an InputError for an option that is out of range, or that the kernel has no use for. No
/// kernel stands for all of them.
void check_task_options(const TaskOptions& options, std::optional<KernelKind> kernel);

/// Throws an InputError unless it is a whole number in the kernel's range.
std::int64_t checked_size(double size, KernelKind kernel);

/// The one that was given, or else that which the kernel mostly runs in.
Precision precision_of(const TaskOptions& options, KernelKind kernel);

struct KernelInput {
  KernelTask task;
  /// The bone or the fluid.
  std::shared_ptr<const Mask> mask = {};
};

/// Reads the user's matrix or scan, and takes its size. Without one, a cube of finite elements, a
/// trabecular phantom or a pipe comes near `size`.
KernelInput kernel_input(KernelKind kernel, Precision precision, std::int64_t size,
                         const TaskOptions& options, Monitor& monitor);

/// With interpolated walls, and open along x.
physics::flow::FlowDomain benchmark_domain(const Mask& fluid);

/// `kernel`, `precision`, `size`, and what else tells the task from another.
void add_task(Json& json, const KernelTask& task);

}  // namespace voxphys
