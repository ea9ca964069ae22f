#include "potential/charges/charge_mesh.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "potential/charges/own_potential.hpp"

namespace voxphys::physics::potential {
namespace {

PointGrid unit_grid(const MeshFrame& frame) {
  return {{frame.shape[0], frame.shape[1], frame.shape[2]}, {1, 1, 1}};
}

/// The multigrid's error counts against the largest potential, and the forces are its differences.
double multigrid_tolerance(const Splitting& splitting) {
  return std::max(splitting.error / 4, 1e-12);
}

}  // namespace

MeshFrame frame_around(const Bounds& bounds, double spacing, double slack,
                       const Splitting& splitting) {
  // Columns of this width make clusters of targets about as long as they are wide.
  MeshFrame frame{.spacing = spacing, .column = std::llround(0.5 * splitting.cutoff + 0.2)};
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = bounds.sides()[axis] / spacing;
    // An odd number keeps the rows of a charge out of a single set of the cache.
    frame.shape[axis] = (std::llround(std::ceil(cells + 2 * slack)) + 2 * splitting.padding()) | 1;
    frame.origin[axis] = bounds.low[axis] - (frame.shape[axis] - 1 - cells) / 2 * spacing;
    frame.bins[axis] = parts_of(frame.shape[axis], axis == 0 ? 1 : frame.column);
  }
  return frame;
}

double ChargeMesh::bytes(const MeshFrame& frame, const Splitting& splitting) {
  const PointGrid grid = unit_grid(frame);
  const double values = sizeof(double) * grid.points();
  return splitting.method == PoissonMethod::kFft
             ? values + Convolution<double>::bytes(grid.shape)
             : 2 * values + ExpandingGrids(grid, multigrid_tolerance(splitting)).bytes();
}

ChargeMesh::ChargeMesh(const MeshFrame& frame, const Splitting& splitting,
                       const ChargeKernels& kernels, Monitor& monitor)
    : frame_(frame), padding_(splitting.padding()), kernels_(kernels) {
  const PointGrid grid = unit_grid(frame);
  // Asking the system costs more than a small mesh does.
  if (const double needed = bytes(frame, splitting); needed > 1e7) {
    require_memory(needed, "The mesh", "Give a larger `tolerance`.");
  }
  nodes_.resize(grid.points());
  if (splitting.method == PoissonMethod::kFft) {
    const double reach = std::hypot(grid.shape[0], grid.shape[1], grid.shape[2]);
    const auto gaussians = coulomb_below(splitting.rate, reach, nodes_for(splitting.error / 10));
    const auto kernel = spline_terms(gaussians, kSplineOrder, grid.shape);
    own_potential_ = physics::potential::own_potential(kernel);
    convolution_.emplace(grid.shape, kernel,
                         KernelOptions{host_kernels(&kernels.device).instruction_set, &monitor});
    return;
  }
  gaussian_ = spline_taps(splitting.rate, kSplineOrder, padding_ - kNodesBelow);
  const double sum = 2 * std::reduce(gaussian_.begin(), gaussian_.end()) - gaussian_[0];
  for (double& tap : gaussian_) tap /= sum;
  own_potential_ = physics::potential::own_potential(gaussian_, splitting.rate);
  multigrid_.emplace(
      grid, PoissonSettings{.tolerance = multigrid_tolerance(splitting), .coulomb_constant = 1},
      kernels.device);
}

bool ChargeMesh::holds(const Bounds& bounds) const {
  for (int axis = 0; axis < 3; ++axis) {
    const auto at = [&](double position) {
      return (position - frame_.origin[axis]) / frame_.spacing;
    };
    if (at(bounds.low[axis]) < padding_ - 0.75) return false;
    if (at(bounds.high[axis]) > frame_.shape[axis] - padding_ - 0.25) return false;
  }
  return true;
}

// Tiles of columns take turns in four colours, and are so wide that two of one colour share no
// node.
void ChargeMesh::spread(const SortedCharges& set, Monitor& monitor) {
  const Index tile = parts_of(kSplineOrder, frame_.column);
  const auto& bins = frame_.bins;
  const Index across = parts_of(bins[1], 2 * tile);
  for (int colour = 0; colour < 4 && set.size() > 0; ++colour) {
    run_tasks(across * parts_of(bins[2], 2 * tile), true, &monitor, [&](Index i) {
      const Index y = std::min(bins[1], (i % across * 2 + colour % 2) * tile);
      const Index first_z = (i / across * 2 + colour / 2) * tile;
      for (Index z = first_z; z < std::min(bins[2], first_z + tile); ++z) {
        const auto start = [&](Index at) {
          return Index{set.starts()[(z * bins[1] + at) * bins[0]]};
        };
        kernels_.spread(&frame_, set.arrays(), start(y), start(std::min(bins[1], y + tile)),
                        nodes_.data());
      }
    });
  }
}

// The nodes count as one long row. What runs over an edge meets only the padding.
void ChargeMesh::filter(const Taps& taps, Monitor& monitor) {
  constexpr Index kPiece = 1024;
  const Index size = std::ssize(nodes_);
  spare_.resize(size);
  for (const Index stride : {Index{1}, frame_.shape[0], frame_.shape[0] * frame_.shape[1]}) {
    run_tasks(parts_of(size, kPiece), true, &monitor, [&](Index i) {
      kernels_.filter(taps.data(), std::ssize(taps), stride, nodes_.data(), size, i * kPiece,
                      std::min(size, (i + 1) * kPiece), spare_.data());
    });
    nodes_.swap(spare_);
  }
}

std::int64_t ChargeMesh::solve(std::initializer_list<const SortedCharges*> sets, Monitor& monitor) {
  const Index plane = frame_.shape[0] * frame_.shape[1];
  parallel_for(frame_.shape[2], [&](Index z) { std::fill_n(&nodes_[z * plane], plane, 0); });
  for (const SortedCharges* set : sets) spread(*set, monitor);
  if (multigrid_) {
    filter(gaussian_, monitor);
    return std::ssize(multigrid_->solve(nodes_, nodes_, monitor).residuals);
  }
  convolution_->filter(nodes_, largest_density(unit_grid(frame_), nodes_), monitor);
  convolution_->finish(nodes_, nodes_);
  return 0;
}

void ChargeMesh::gather(const SortedCharges& set, double sign, Monitor& monitor) const {
  constexpr Index kPiece = 2048;
  run_tasks(parts_of(set.size(), kPiece), true, &monitor, [&](Index i) {
    kernels_.gather(&frame_, set.arrays(), i * kPiece, std::min(set.size(), (i + 1) * kPiece),
                    sign / frame_.spacing, nodes_.data());
  });
}

Array<double> ChargeMesh::take_potential(Monitor& monitor) {
  convolution_.reset();
  Taps taps = spline_at_steps(kSplineOrder);
  for (double& tap : taps) tap /= std::cbrt(frame_.spacing);
  filter(taps, monitor);
  spare_ = Array<double>();
  return std::move(nodes_);
}

}  // namespace voxphys::physics::potential
