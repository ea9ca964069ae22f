#include "perf/bench/kernel_input.hpp"

#include <cmath>
#include <numbers>

#include "bone/elastic/analysis.hpp"
#include "core/threads.hpp"
#include "engine/grid/voxel_grid.hpp"
#include "flow/lattice/lattice.hpp"
#include "image/phantom/phantom.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"
#include "perf/bench/flow_domain.hpp"
#include "perf/job_model.hpp"

namespace voxphys::perf {
namespace {

using physics::bone::estimate_memory;
using physics::bone::MemoryNeed;
using physics::flow::lattice_cost;
using physics::flow::LatticeCost;

std::int64_t side_for(double count) {
  return std::max<std::int64_t>(std::llround(std::cbrt(count)), 2);
}

Mask phantom_bone(std::int64_t elements, Monitor& monitor) {
  TrabecularPhantom phantom;
  phantom.shape.fill(std::max<std::int64_t>(side_for(elements / phantom.volume_fraction), 16));
  const auto scan = trabecular_phantom(phantom);
  Mask bone(phantom.shape);
  for_each_slab(*scan, monitor, "phantom", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(scan->info(), z, slab, std::nullopt, bone);
    return true;
  });
  return bone;
}

/// The pipe lies along x, and is four times as long as it is wide.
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

}  // namespace

KernelInput kernel_input(KernelKind kernel, Precision precision, std::int64_t size,
                         const TaskChoices& choices, Monitor& monitor) {
  KernelInput input{{kernel, precision, size}};
  KernelTask& task = input.task;
  if (kernel == KernelKind::kStencil) {
    task.skew = choices.skew;
    task.steps = choices.steps.value_or(choices.skew.value_or(2));
  } else if (is_sparse(kernel)) {
    task.matrix = choices.read_matrix ? choices.read_matrix() : cube_pattern(side_for(size));
    task.size = task.matrix.rows;
  } else if (is_solver(kernel)) {
    const bool is_bone = kernel == KernelKind::kBone;
    input.mask = std::make_shared<const Mask>(choices.read_mask ? choices.read_mask()
                                              : is_bone         ? phantom_bone(size, monitor)
                                                                : pipe(size));
    task.size = input.mask->count();
    const double nodes = 1.0 * count_nodes(*input.mask) / task.size;
    task.item = is_bone
                    ? element_cost(nodes, precision)
                    : cell_cost(nodes, lattice_cost(benchmark_domain(*input.mask), 1).device_bytes /
                                           task.size);
  }
  return input;
}

double job_bytes(const KernelInput& sample, double size) {
  const Mask& mask = *sample.mask;
  const double growth = size / sample.task.size;
  const double mask_bytes = 8.0 * mask.row_words() * mask.shape()[1] * mask.shape()[2];
  if (sample.task.kernel == KernelKind::kFlow) {
    const LatticeCost cost = lattice_cost(benchmark_domain(mask), 1);
    // The job also holds a frame of its fields.
    constexpr double kFrameBytes = 32;
    return growth * (cost.device_bytes + mask_bytes) + kFrameBytes * size + cost.cpu_bytes -
           cost.device_bytes;
  }
  // The program and its buffers for reading and writing.
  constexpr double kProgramBytes = 12e6;
  const MemoryNeed need = estimate_memory({mask}, {.precision = sample.task.precision});
  return growth * (need.cpu_bytes + mask_bytes) + kProgramBytes;
}

}  // namespace voxphys::perf
