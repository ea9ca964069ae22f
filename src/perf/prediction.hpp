// A kernel's time on a machine, from counts of its instructions and of the data that it moves.
#pragma once

#include "perf/machine.hpp"
#include "perf/sparse_pattern.hpp"
#include "voxphys/monitor.hpp"
#include "voxphys/perf.hpp"

namespace voxphys::perf {

enum class KernelKind { kGemm, kSpmv, kEllpack, kStencil, kFft, kFft2d, kBone, kFlow };

constexpr std::array<std::string_view, 8> kKernelNames{"gemm", "spmv",  "ellpack", "stencil",
                                                       "fft",  "fft2d", "bone",    "flow"};

constexpr std::string_view kernel_name(KernelKind kernel) {
  return kKernelNames[static_cast<std::size_t>(kernel)];
}

constexpr std::string_view precision_name(Precision precision) {
  return precision == Precision::kSingle ? "single" : "double";
}

constexpr bool is_sparse(KernelKind kernel) {
  return kernel == KernelKind::kSpmv || kernel == KernelKind::kEllpack;
}

constexpr bool is_fft(KernelKind kernel) {
  return kernel == KernelKind::kFft || kernel == KernelKind::kFft2d;
}

/// Bone's element product or flow's lattice step.
constexpr bool is_solver(KernelKind kernel) {
  return kernel == KernelKind::kBone || kernel == KernelKind::kFlow;
}

/// Throws an InputError for a name that is not among those.
KernelKind kernel_named(std::string_view name);

/// A key of Shares.
std::string share_key(KernelKind kernel, Precision precision);

/// What a solver's kernel costs for each element or cell.
struct ItemCost {
  double flops = 0;
  /// The bytes that are read and written.
  double bytes = 0;
  double resident_bytes = 0;
  /// The work, as a multiple of `flops`: rims and walls cost more than their share.
  double effort = 1;
  /// The nodes, which are the corners of voxels.
  double nodes = 0;
};

/// One call of a kernel.
struct KernelTask {
  KernelKind kernel;
  Precision precision;
  /// The side of the matrices, of the points that the stencil changes, or of the 2D transform; the
  /// length of the 1D one; bone's elements; flow's cells.
  std::int64_t size = 0;
  /// The stencil's time steps.
  std::int64_t steps = 1;
  /// The stencil's steps for each trip through memory. By default the best.
  std::optional<std::int64_t> skew = {};
  /// The side of GEMM's tiles in a local store. By default the best.
  std::optional<std::int64_t> tile = {};
  MatrixLayout layout = MatrixLayout::kColumn;
  /// For SpMV.
  SparsePattern matrix = {};
  ItemCost item = {};
};

/// The operations as they are counted by convention: 2 n^3, 2 for each entry, 8 for each point and
/// step, and 5 n log2 n for a complex transform.
double useful_flops(const KernelTask& task);

/// The memory that the inputs and outputs take.
double resident_bytes(const KernelTask& task);

enum class Bound { kCompute, kCache, kMemory, kLatency };

constexpr std::array<std::string_view, 4> kBoundNames{"compute", "cache", "memory", "latency"};

struct Traffic {
  double seconds = 0;
  /// The bytes to and from the memory, or the cache that holds all of the data.
  double bytes = 0;
  Bound bound = Bound::kMemory;
};

struct Prediction {
  double flops = 0;
  double bytes = 0;
  /// What each would take without the other.
  double compute_seconds = 0;
  double transfer_seconds = 0;
  /// The time, by what it is spent waiting for.
  std::array<double, kBoundNames.size()> seconds_by_bound{};
  /// What the model chose for GEMM, the stencil and SpMV.
  std::optional<std::int64_t> tile = {}, skew = {}, panel_columns = {};

  /// Adds iterations in each of which the longer of the two hides the other, all but its `exposed`
  /// part.
  void add_overlapped(double iterations, double compute, const Traffic& transfer,
                      double exposed = 0);
  void add_compute(double seconds) { add_overlapped(1, seconds, {}); }
  void add_transfer(const Traffic& transfer) { add_overlapped(1, 0, transfer); }
  void add(double times, const Prediction& part);

  double seconds() const;
  double gflops() const { return flops / seconds() / 1e9; }
  /// What takes the largest part of the time.
  Bound bound() const;
  std::string_view bound_name() const { return kBoundNames[static_cast<std::size_t>(bound())]; }
};

/// Throws an InputError if the machine cannot run the task.
Prediction predict(const KernelTask& task, const Machine& machine, Monitor& monitor);

}  // namespace voxphys::perf
