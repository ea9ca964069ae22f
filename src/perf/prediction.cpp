#include "perf/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "perf/cache_model.hpp"
#include "perf/local_store_model.hpp"

namespace voxphys::perf {

KernelKind kernel_named(std::string_view name) {
  const auto* found = std::ranges::find(kKernelNames, name);
  if (found == kKernelNames.end()) throw InputError("there is no kernel '{}'", name);
  return static_cast<KernelKind>(found - kKernelNames.begin());
}

std::string share_key(KernelKind kernel, Precision precision) {
  return fmt::format("{}_{}", kernel_name(kernel), precision_name(precision));
}

double useful_flops(const KernelTask& task) {
  const double n = task.size;
  switch (task.kernel) {
    case KernelKind::kGemm:
      return 2 * n * n * n;
    case KernelKind::kSpmv:
    case KernelKind::kEllpack:
      return 2.0 * task.matrix.nonzeros;
    case KernelKind::kStencil:
      return 8 * n * n * n * task.steps;
    case KernelKind::kFft:
      return 5 * n * std::log2(n);
    case KernelKind::kFft2d:
      return 5 * n * n * std::log2(n * n);
    default:
      return n * task.item.flops;
  }
}

double resident_bytes(const KernelTask& task) {
  const double n = task.size;
  const double real = real_bytes(task.precision);
  const SparsePattern& matrix = task.matrix;
  switch (task.kernel) {
    case KernelKind::kGemm:
      return 3 * n * n * real;
    case KernelKind::kSpmv:
    case KernelKind::kEllpack:
      return matrix.nonzeros * (real + 4) + matrix.rows * (real + 8) + matrix.columns * real;
    case KernelKind::kStencil:
      return 2 * std::pow(n + 2, 3) * real;
    case KernelKind::kFft:
      return 4 * n * real;
    case KernelKind::kFft2d:
      return 4 * n * n * real;
    default:
      return n * task.item.resident_bytes;
  }
}

void Prediction::add_overlapped(double iterations, double compute, const Traffic& transfer,
                                double exposed) {
  const bool computes_longer = compute >= transfer.seconds;
  seconds_by_bound[static_cast<std::size_t>(Bound::kCompute)] +=
      iterations * compute * (computes_longer ? 1 : exposed);
  seconds_by_bound[static_cast<std::size_t>(transfer.bound)] +=
      iterations * transfer.seconds * (computes_longer ? exposed : 1);
  compute_seconds += iterations * compute;
  transfer_seconds += iterations * transfer.seconds;
  bytes += iterations * transfer.bytes;
}

void Prediction::add(double times, const Prediction& part) {
  for (std::size_t i = 0; i < seconds_by_bound.size(); ++i) {
    seconds_by_bound[i] += times * part.seconds_by_bound[i];
  }
  flops += times * part.flops;
  bytes += times * part.bytes;
  compute_seconds += times * part.compute_seconds;
  transfer_seconds += times * part.transfer_seconds;
}

double Prediction::seconds() const {
  return std::reduce(seconds_by_bound.begin(), seconds_by_bound.end());
}

Bound Prediction::bound() const {
  return static_cast<Bound>(std::ranges::max_element(seconds_by_bound) - seconds_by_bound.begin());
}

Prediction predict(const KernelTask& task, const Machine& machine, Monitor& monitor) {
  if (machine.peak_flops(task.precision) == 0) {
    throw InputError("{} has no double precision. Give `precision` single", machine.name);
  }
  const bool is_local = machine.has_local_store() && !is_solver(task.kernel);
  if (!is_local && (task.tile || task.layout != MatrixLayout::kColumn)) {
    throw InputError("`tile` and `layout` are for a machine with local stores, such as cell");
  }
  Prediction prediction = is_local ? predict_with_local_store(task, machine, monitor)
                                   : predict_with_caches(task, machine);
  prediction.flops = useful_flops(task);
  return prediction;
}

}  // namespace voxphys::perf
