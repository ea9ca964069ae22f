#include "potential/density/open_multigrid.hpp"

#include <cmath>
#include <numeric>

#include "core/threads.hpp"
#include "potential/density/compact_source.hpp"
#include "potential/density/cpu_choice.hpp"
#include "potential/density/multipole.hpp"

namespace voxphys {

const Program& poisson_multigrid_program();

namespace physics::potential {
namespace {

constexpr int kCoarsestSweeps = 12;
constexpr int kMaxCycles = 40;
/// The share of its error that a cycle is taken to leave: at first, and at the least once measured.
constexpr double kFirstContraction = 0.15;
constexpr double kLeastContraction = 0.03;
/// What the host holds of a level at a time, and what a CPU keeps in its cache while it smooths.
constexpr std::int64_t kSlabReals = std::int64_t{1} << 18;

std::int64_t plane_reals(const Lattice& lattice) {
  return std::int64_t{lattice.row} * lattice.points[1];
}

std::int64_t slab_planes(const Lattice& lattice) {
  return std::max<std::int64_t>(1, kSlabReals / plane_reals(lattice));
}

/// Before and after the coarse correction. Oblong cells smooth more slowly.
int sweeps_for(const Vector3& spacing) {
  return std::ranges::max(spacing) > 1.3 * std::ranges::min(spacing) ? 3 : 2;
}

}  // namespace

OpenMultigrid::OpenMultigrid(const PointGrid& grid, const PoissonSettings& settings, Device& device)
    : grid_(grid),
      settings_(settings),
      grids_(grid, settings.tolerance),
      engine_(device, poisson_multigrid_program(), Precision::kDouble) {
  std::size_t max_rows = 0;
  for (const GridLevel& level : grids_.levels) {
    const Lattice lattice = level.lattice();
    shared_bytes_ =
        std::max(shared_bytes_, ((is_cpu(&device) ? 3 : 2) * lattice.row + 24) * sizeof(double));
    if (shared_bytes_ > device.info().shared_bytes) {
      throw ResourceError("rows of {} points do not fit in the fast memory of {}", lattice.row,
                          device.info().name);
    }
    max_rows = std::max(max_rows, std::size_t{lattice.points[1]} * lattice.points[2]);
    levels_.push_back({lattice, level.nesting, stencil_weights(level.spacing, settings.order),
                       sweeps_for(level.spacing), engine_.allocate_reals(level.reals()),
                       engine_.allocate_reals(level.reals())});
  }
  partials_ = engine_.allocate_reals(2 * max_rows);
  clear(&Level::f);
}

template <class... Values>
void OpenMultigrid::run_rows(std::string_view kernel, std::uint32_t rows, const Values&... values) {
  engine_.run(kernel, rows, shared_bytes_, engine_.arguments(values...));
}

void OpenMultigrid::clear(Buffer Level::* array) {
  for (const Level& level : levels_) {
    const Lattice& lattice = level.lattice;
    run_rows("clear_rows", lattice.points[1] * lattice.points[2], lattice, level.*array);
  }
}

OpenMultigrid::SourceSummary OpenMultigrid::load_source(std::span<const double> density) {
  constexpr std::int64_t kReach = CompactSource::kReach;
  const CompactSource source(grid_, density, settings_.order);
  const Lattice& lattice = levels_[0].lattice;
  const std::int64_t plane = plane_reals(lattice);
  const std::int64_t rows = grid_.shape[1] + 2 * kReach;
  const std::int64_t depth = slab_planes(lattice);
  Array<double> slab(depth * plane, 0);
  std::vector<CompactSource::RowSummary> summaries;
  std::vector<std::vector<double>> scratch(thread_count());
  SourceSummary total;
  for (std::int64_t z = -kReach; z < grid_.shape[2] + kReach; z += depth) {
    const std::int64_t planes = std::min(depth, grid_.shape[2] + kReach - z);
    summaries.resize(planes * rows);
    parallel_for_thread(planes * rows, [&](int thread, std::int64_t i) {
      const std::int64_t y = i % rows - kReach;
      double* out = &slab[i / rows * plane + (grids_.first[1] + y) * lattice.row + grids_.first[0]];
      summaries[i] = source.row(y, z + i / rows, out, scratch[thread]);
    });
    engine_.write(levels_[0].f, (grids_.first[2] + z) * plane,
                  std::span(slab).first(planes * plane));
    for (const auto& row : summaries) {
      total.norm += row.squares;
      total.stencil_error = std::max(total.stencil_error, row.error);
    }
  }
  total.norm = std::sqrt(total.norm);
  return total;
}

void OpenMultigrid::set_outer_boundary(std::span<const double> density) {
  const Multipole multipole(grid_, density);
  const GridLevel& box = grids_.levels[grids_.widest];
  const Level& level = levels_[grids_.widest];
  Array<double> u = engine_.read(level.u, 0, box.reals());
  parallel_for((box.cells[1] + 1) * (box.cells[2] + 1), [&](std::int64_t row) {
    const std::int64_t y = row % (box.cells[1] + 1);
    const std::int64_t z = row / (box.cells[1] + 1);
    const bool on_face = y % box.cells[1] == 0 || z % box.cells[2] == 0;
    for (std::int64_t x = 0; x <= box.cells[0]; x += on_face ? 1 : box.cells[0]) {
      u[row * level.lattice.row + x] = multipole.potential({box.origin[0] + x * box.spacing[0],
                                                            box.origin[1] + y * box.spacing[1],
                                                            box.origin[2] + z * box.spacing[2]});
    }
  });
  engine_.write(level.u, 0, u);
}

// A half sweep takes the odd planes or the even ones. On a CPU all half sweeps pass through the
// level together, each a plane behind the last, so that they read memory once.
void OpenMultigrid::relax(const Level& level, int sweeps) {
  const Lattice& lattice = level.lattice;
  const std::int64_t end = lattice.points[2] - 1;
  const std::int64_t lag = 2 * std::int64_t{sweeps};
  const std::int64_t depth = is_cpu(&engine_.device()) ? 2 * slab_planes(lattice) : end + lag;
  for (std::int64_t front = 1; front < end + lag; front += depth) {
    for (std::int64_t half = 0; half < lag; ++half) {
      const std::int64_t first = std::max(front - half, 1 + half % 2);
      const std::int64_t planes = (std::min(front - half + depth, end) - first + 1) / 2;
      if (planes <= 0) continue;
      for (const std::uint32_t first_y : {1U, 2U}) {
        const std::uint32_t rows = (lattice.points[1] - first_y) / 2;
        run_rows("relax_rows", rows * planes, lattice, Reals{level.weights}, first_y,
                 static_cast<std::uint32_t>(first), rows, level.u, level.f);
      }
    }
  }
}

void OpenMultigrid::descend(const Level& fine, const Level& coarse) {
  relax(fine, fine.sweeps);
  run_rows("restrict_rows", fine.covered(1) * fine.covered(2), fine.lattice, coarse.lattice,
           fine.nesting, Reals{fine.weights}, fine.u, fine.f, coarse.u, coarse.f, partials_);
  run_rows("add_product", (fine.covered(1) - 2) * (fine.covered(2) - 2), fine.lattice,
           coarse.lattice, fine.nesting, Reals{coarse.weights}, coarse.u, coarse.f);
}

void OpenMultigrid::ascend(const Level& fine, const Level& coarse, bool expands) {
  const auto& points = fine.lattice.points;
  run_rows("find_correction", fine.covered(1) * fine.covered(2), fine.lattice, coarse.lattice,
           fine.nesting, fine.u, coarse.u, coarse.f, partials_);
  run_rows("add_correction", (points[1] - 2) * (points[2] - 2), fine.lattice, coarse.lattice,
           fine.nesting, coarse.f, fine.u);
  for (std::uint32_t normal = 0; expands && normal < 3; ++normal) {
    engine_.run_each("set_faces", 2 * points[(normal + 1) % 3] * points[(normal + 2) % 3],
                     fine.lattice, coarse.lattice, fine.nesting, normal, coarse.u, fine.u);
  }
  relax(fine, fine.sweeps);
}

OpenMultigrid::Progress OpenMultigrid::cycle(Monitor& monitor) {
  const std::size_t rows = std::size_t{levels_[0].covered(1)} * levels_[0].covered(2);
  Progress progress;
  for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
    descend(levels_[i], levels_[i + 1]);
    if (i > 0) continue;
    const Array<double> squares = engine_.read(partials_, 0, rows);
    progress.residual = std::sqrt(std::reduce(squares.begin(), squares.end()));
    monitor.check();
  }
  relax(levels_.back(), kCoarsestSweeps);
  for (std::size_t i = levels_.size() - 1; i-- > 0;) {
    ascend(levels_[i], levels_[i + 1], i < grids_.widest);
  }
  const Array<double> largest = engine_.read(partials_, 0, 2 * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    progress.largest_correction = std::max(progress.largest_correction, largest[2 * row]);
    progress.largest_potential = std::max(progress.largest_potential, largest[2 * row + 1]);
  }
  return progress;
}

double OpenMultigrid::store_potential(std::span<const double> density,
                                      std::span<double> potential) {
  const Lattice& lattice = levels_[0].lattice;
  const Index3& shape = grid_.shape;
  const std::int64_t plane = plane_reals(lattice);
  const std::int64_t depth = slab_planes(lattice);
  Array<double> slab(depth * plane);
  const double constant = settings_.coulomb_constant;
  std::vector<double> sums(shape[1] * shape[2]);
  for (std::int64_t z = 0; z < shape[2]; z += depth) {
    const std::int64_t planes = std::min(depth, shape[2] - z);
    engine_.device().read(levels_[0].u, (grids_.first[2] + z) * plane * sizeof(double),
                          std::as_writable_bytes(std::span(slab).first(planes * plane)));
    parallel_for(planes * shape[1], [&](std::int64_t i) {
      const double* u = &slab[i / shape[1] * plane +
                              (grids_.first[1] + i % shape[1]) * lattice.row + grids_.first[0]];
      const std::int64_t row = z * shape[1] + i;
      sums[row] = std::transform_reduce(u, u + shape[0], &density[row * shape[0]], 0.0);
      std::transform(u, u + shape[0], &potential[row * shape[0]],
                     [&](double value) { return constant * value; });
    });
  }
  return constant * std::reduce(sums.begin(), sums.end()) * grid_.cell_volume() / 2;
}

GridSolution OpenMultigrid::solve(std::span<const double> density, std::span<double> potential,
                                  Monitor& monitor) {
  largest_density(grid_, density);
  const SourceSummary source = load_source(density);
  // What is left of a far larger solution would take many cycles to fade.
  const double last_norm = std::exchange(last_norm_, 0);
  if (last_norm == 0 || source.norm < last_norm / 2) clear(&Level::u);
  set_outer_boundary(density);
  GridSolution solution;
  for (double error = source.norm > 0 ? 1 : 0; !(error <= settings_.tolerance);) {
    if (std::ssize(solution.residuals) == kMaxCycles || !std::isfinite(error)) {
      throw ConvergenceError("the multigrid did not reach the tolerance in {} cycles",
                             solution.residuals.size());
    }
    monitor.step("Solving", std::clamp(std::log(error) / std::log(settings_.tolerance), 0.0, 1.0));
    const Progress progress = cycle(monitor);
    const double residual = progress.residual / source.norm;
    const double contraction =
        solution.residuals.empty()
            ? kFirstContraction
            : std::clamp(2 * residual / solution.residuals.back(), kLeastContraction, 1.0);
    solution.residuals.push_back(residual);
    solution.stencil_error = source.stencil_error / progress.largest_potential;
    // The residual stands for rough errors, which the coarse correction does not see.
    error = contraction * std::max(progress.largest_correction / progress.largest_potential,
                                   contraction * residual);
  }
  solution.energy = store_potential(density, potential);
  last_norm_ = source.norm;
  return solution;
}

}  // namespace physics::potential
}  // namespace voxphys
