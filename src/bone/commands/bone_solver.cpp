#include "bone/commands/bone_solver.hpp"

namespace voxphys {
namespace {

/// Ordinary bone takes tens of iterations, but a Poisson ratio of 0.4999 takes thousands.
constexpr std::int64_t kMostMultigridIterations = 20000;
constexpr std::int64_t kMostJacobiIterations = 200000;
/// One core's time for a typical solve.
constexpr double kSecondsPerElement = 2e-6;

}  // namespace

OptionList describe(SolverOptions& options) {
  const OptionList list{
      option("tolerance", options.tolerance, "ERROR",
             "The relative error of the stiffness. Failure load and fields get its root"),
      option("max_iterations", options.max_iterations, "N",
             "Give up after so many; by default 20000, or 200000 with Jacobi"),
      choice("preconditioner", options.method.preconditioner, {"multigrid", "jacobi"},
             "Jacobi needs less memory and far more time"),
      choice("precision", options.method.precision, {"mixed", "double"},
             "mixed keeps vectors in single precision where that reaches the tolerance"),
  };
  return grouped("Solver", list);
}

Accuracy accuracy_of(const SolverOptions& options) {
  if (options.tolerance < 1e-14 || options.tolerance > 0.1) {
    throw InputError("--tolerance must lie between 1e-14 and 0.1, not at {}", options.tolerance);
  }
  const bool is_jacobi = options.method.preconditioner == PreconditionerKind::kJacobi;
  const std::int64_t most =
      options.max_iterations.value_or(is_jacobi ? kMostJacobiIterations : kMostMultigridIterations);
  if (most < 1) throw InputError("--max-iterations must be positive");
  return {.tolerance = options.tolerance, .scope = Scope::kStrain, .max_iterations = most};
}

std::unique_ptr<Analysis> start_analysis(const Model& model, const SolverOptions& options,
                                         JobRun& run, const Effort& effort) {
  Method method = options.method;
  if (options.tolerance < kSinglePrecisionTolerance) method.precision = Precision::kDouble;
  const MemoryNeed need = estimate_memory(model, method);
  const double share = 1.0 / run.ranks().size();
  const double elements = share * model.bone.count();
  const double more = effort.bytes_per_element * elements;
  Device& device = run.open_device({.cpu_seconds = effort.solves * kSecondsPerElement * elements,
                                    .precision = method.precision,
                                    .cpu_bytes = share * need.cpu_bytes + more,
                                    .device_bytes = share * need.device_bytes + more,
                                    .host_bytes = share * need.host_bytes});
  run.end_stage("device");
  run.monitor().step("setting up", 0);
  auto analysis = std::make_unique<Analysis>(model, method, device, run.ranks(), run.monitor());
  run.end_stage("setup");
  return analysis;
}

}  // namespace voxphys
