#include "perf/commands/kernel_input.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "core/threads.hpp"
#include "engine/grid/voxel_grid.hpp"
#include "engine/kernels/stencil.hpp"
#include "flow/lattice/lattice.hpp"
#include "image/phantom/phantom.hpp"
#include "io/table/matrix_market.hpp"
#include "perf/job_model.hpp"
#include "scan/commands/scan.hpp"

namespace voxphys {
namespace {

std::int64_t side_for(double count) {
  return std::max<std::int64_t>(std::llround(std::cbrt(count)), 2);
}

Mask phantom_bone(std::int64_t elements, Monitor& monitor) {
  TrabecularPhantom phantom;
  phantom.shape.fill(std::max<std::int64_t>(side_for(elements / phantom.volume_fraction), 16));
  return segment(*trabecular_phantom(phantom), {}, monitor).bone;
}

/// Along x, and four times as long as it is wide.
Mask pipe(std::int64_t cells) {
  const std::int64_t width = side_for(cells / std::numbers::pi);
  Mask fluid({4 * width, width, width});
  parallel_for(width, [&](std::int64_t z) {
    for (std::int64_t y = 0; y < width; ++y) {
      if (std::hypot(2 * y + 1 - width, 2 * z + 1 - width) < width) {
        fluid.set_run(0, 4 * width, y, z);
      }
    }
  });
  return fluid;
}

Mask read_mask(const TaskOptions& options, Monitor& monitor) {
  const ScanOptions scan{.scan = *options.scan, .threshold = options.threshold};
  Mask mask = segment(*prepare_scan(scan, monitor), scan, monitor).bone;
  if (mask.count() == 0) throw InputError("{} has no voxel to work on", scan.scan.name());
  return mask;
}

SparsePattern read_pattern(const std::string& path, Monitor& monitor) {
  const auto matrix =
      std::make_shared<const CsrMatrix<double>>(MatrixMarketFile(path, &monitor).csr<double>());
  if (matrix->values.empty()) throw InputError("{} has no entries", path);
  return {matrix->rows, matrix->columns, std::ssize(matrix->values),
          [matrix, sorted = std::vector<std::int32_t>()](std::int64_t row) mutable {
            sorted.assign(matrix->indices.begin() + matrix->starts[row],
                          matrix->indices.begin() + matrix->starts[row + 1]);
            std::ranges::sort(sorted);
            return std::span<const std::int32_t>(sorted);
          }};
}

}  // namespace

OptionList describe(TaskOptions& options) {
  Option precision =
      option("precision", options.precision, "", "Of the arithmetic; flow has only single");
  precision.choices = {"single", "double"};
  return {
      precision,
      option("steps", options.steps, "N", "Time steps of the stencil, or of a flow job"),
      option("skew", options.skew, "N",
             "The stencil's steps for each trip through memory; by default the best"),
      option("matrix", options.matrix, input_file("MATRIX.mtx"),
             "A Matrix Market file for spmv or ellpack, in place of a cube of finite elements"),
      option("scan", options.scan,
             "The bone or the fluid, in place of a trabecular phantom or a pipe"),
      option("threshold", options.threshold, "T", "For a grey scan: the model lies above it"),
  };
}

Option kernel_option(std::optional<std::string>& kernel, const std::vector<std::string>& others,
                     std::string help) {
  Option named = positional(option("kernel", kernel, "KERNEL", std::move(help)));
  named.choices.assign(kKernelNames.begin(), kKernelNames.end());
  named.choices.insert(named.choices.end(), others.begin(), others.end());
  return named;
}

void check_task_options(const TaskOptions& options, std::optional<KernelKind> kernel) {
  const auto only = [](bool given, bool suits, std::string_view flag, std::string_view users) {
    if (given && !suits) throw InputError("{} is for {}", flag, users);
  };
  const bool is_stencil = kernel == KernelKind::kStencil;
  only(options.steps.has_value(), is_stencil || kernel == KernelKind::kFlow, "--steps",
       "stencil and flow");
  only(options.skew.has_value(), is_stencil, "--skew", "stencil");
  only(options.matrix.has_value(), kernel && is_sparse(*kernel), "--matrix", "spmv and ellpack");
  only(options.scan.has_value(), kernel && is_solver(*kernel), "--scan", "bone and flow");
  only(options.threshold.has_value(), options.scan.has_value(), "--threshold", "--scan");
  if (kernel == KernelKind::kFlow && options.precision == "double") {
    throw InputError("flow has only single precision");
  }
  if (options.steps && (*options.steps < 1 || *options.steps > 1'000'000'000'000)) {
    throw InputError("--steps must lie between 1 and 1e12");
  }
  if (options.skew && (*options.skew < 1 || *options.skew > kMostSkew)) {
    throw InputError("--skew must lie between 1 and {}", kMostSkew);
  }
}

std::int64_t checked_size(double size, KernelKind kernel) {
  constexpr std::array<double, kKernelNames.size()> kMost{1e7,  2e9, 2e9,  1e5,
                                                          1e12, 1e6, 1e14, 1e14};
  const double most = kMost[static_cast<std::size_t>(kernel)];
  if (size < 2 || size > most || size != std::floor(size)) {
    throw InputError("--size must be a whole number from 2 to {:g} for {}, not {}", most,
                     kernel_name(kernel), size);
  }
  return static_cast<std::int64_t>(size);
}

Precision precision_of(const TaskOptions& options, KernelKind kernel) {
  const bool is_single = options.precision ? options.precision == "single" : is_solver(kernel);
  return is_single ? Precision::kSingle : Precision::kDouble;
}

KernelInput kernel_input(KernelKind kernel, Precision precision, std::int64_t size,
                         const TaskOptions& options, Monitor& monitor) {
  KernelInput input{{kernel, precision, size}};
  KernelTask& task = input.task;
  if (kernel == KernelKind::kStencil) {
    task.skew = options.skew;
    task.steps = options.steps.value_or(options.skew.value_or(2));
  } else if (is_sparse(kernel)) {
    task.matrix =
        options.matrix ? read_pattern(*options.matrix, monitor) : cube_pattern(side_for(size));
    task.size = task.matrix.rows;
  } else if (is_solver(kernel)) {
    const bool is_bone = kernel == KernelKind::kBone;
    input.mask = std::make_shared<const Mask>(options.scan ? read_mask(options, monitor)
                                              : is_bone    ? phantom_bone(size, monitor)
                                                           : pipe(size));
    task.size = input.mask->count();
    const double nodes = 1.0 * count_nodes(*input.mask) / task.size;
    task.item =
        is_bone
            ? element_cost(nodes, precision)
            : cell_cost(nodes,
                        physics::flow::lattice_cost(benchmark_domain(*input.mask), 1).device_bytes /
                            task.size);
  }
  return input;
}

physics::flow::FlowDomain benchmark_domain(const Mask& fluid) {
  return {fluid, {physics::flow::Faces::kPeriodic}, {}, [](const Index3& /*cell*/, int direction) {
            return physics::flow::Crossing{1.0 * direction / physics::flow::kDirections};
          }};
}

void add_task(Json& json, const KernelTask& task) {
  json["kernel"] = kernel_name(task.kernel);
  json["precision"] = precision_name(task.precision);
  json["size"] = task.size;
  if (task.kernel == KernelKind::kStencil) json["steps"] = task.steps;
}

}  // namespace voxphys
