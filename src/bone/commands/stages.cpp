#include "bone/commands/stages.hpp"

#include "bone/setup/finished_model.hpp"

namespace voxphys::physics::bone {
namespace {

/// Ordinary bone takes tens of iterations, but a Poisson ratio of 0.4999 takes thousands.
constexpr std::int64_t kMaxMultigridIterations = 20000;
constexpr std::int64_t kMaxJacobiIterations = 200000;
/// One core's time for a typical solve.
constexpr double kSecondsPerElement = 2e-6;

void refuse_model_options(ModelOptions options) {
  ModelOptions none{.soft_fill = options.soft_fill, .ends = options.ends};
  const OptionList given = describe(options);
  const OptionList defaults = describe(none);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].positional || given[i].get() == defaults[i].get()) continue;
    refuse(options.scan.scan.name(),
           "{} does not apply to an n88model, which has its own mesh and materials. "
           "voxphys convert makes a scan of it",
           given[i].flag());
  }
}

Context context_of(JobRun& run) {
  return {run.monitor(), run.ranks().machine_size()};
}

Method method_of(const SolverOptions& options) {
  Method method = options.method;
  if (options.tolerance < kSinglePrecisionTolerance) method.precision = Precision::kDouble;
  return method;
}

}  // namespace

ScanModel read_model(const ModelOptions& options, JobRun& run) {
  const std::string& path = options.scan.scan.name();
  const bool is_finished = is_n88model(path);
  if (options.soft_fill > 0.0 && (is_finished || options.modulus)) {
    throw InputError("--soft-fill applies to a scan with several moduli");
  }
  ScanModel scan = is_finished ? read_n88model(path, [&] { refuse_model_options(options); })
                               : read_scan_model(options, context_of(run));
  scan.takes_ends_as_is = options.ends.has_value();
  run.add_notes(std::exchange(scan.notes, {}));
  run.end_stage("read");
  return scan;
}

Loading prepare_loading(const LoadingOptions& options, ScanModel& scan, JobRun& run) {
  LoadingOptions resolved = resolve_loading(options, scan);
  run.amend_options(describe(resolved));
  Loading loading = mount_specimen(resolved, scan, context_of(run));
  run.add_notes(std::exchange(scan.notes, {}));
  run.end_stage("pieces");
  return loading;
}

Accuracy accuracy_of(const SolverOptions& options) {
  const bool is_jacobi = options.method.preconditioner == PreconditionerKind::kJacobi;
  return {.tolerance = options.tolerance,
          .scope = Scope::kStrain,
          .max_iterations = options.max_iterations.value_or(is_jacobi ? kMaxJacobiIterations
                                                                      : kMaxMultigridIterations)};
}

Device& open_device(const Model& model, const SolverOptions& options, JobRun& run,
                    const Effort& effort) {
  Method method = method_of(options);
  if (effort.ends_in_double) method.precision = Precision::kDouble;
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
  return device;
}

std::unique_ptr<Analysis> start_analysis(const Model& model, const SolverOptions& options,
                                         JobRun& run, const Effort& effort) {
  Device& device = open_device(model, options, run, effort);
  Method method = method_of(options);
  // The tiles of a GPU must leave room in its fast memory for the precision that will be used.
  if (effort.ends_in_double && device.info().backend != Backend::kCpu) {
    method.precision = Precision::kDouble;
  }
  run.monitor().step("setting up", 0);
  auto analysis = std::make_unique<Analysis>(model, method, device, run.ranks(), run.monitor());
  run.end_stage("setup");
  return analysis;
}

}  // namespace voxphys::physics::bone
