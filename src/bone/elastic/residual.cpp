#include "bone/elastic/residual.hpp"

#include <cmath>
#include <numeric>

#include "engine/grid/transport.hpp"

namespace voxphys::physics::bone {
namespace {

/// After so many iterations without a new lowest residual, rounding is suspected, and the solve is
/// given up.
constexpr int kStall = 10;
constexpr int kPatience = 200;
/// A nodal force sums about a hundred products, each with the rounding of double precision.
constexpr double kForceRounding = 1e-14;

double residual_norm(Analysis& analysis, const LoadCase& load) {
  const Array<double> forces = analysis.nodal_forces();
  const VoxelGrid& grid = analysis.grid();
  std::vector<double> sums(grid.level.tile_count());
  parallel_for(std::ssize(sums), [&](std::uint32_t tile) {
    double sum = 0;
    grid.visit_owned_nodes(tile, [&](std::size_t node, const Index3& position) {
      const Vector3 fixed = load.fixed(position);
      const Vector3 given = load.force ? load.force(position) : Vector3{};
      for (int axis = 0; axis < 3; ++axis) {
        const double left = fixed[axis] != 0 ? 0 : given[axis] - forces[3 * node + axis];
        sum += left * left;
      }
    });
    sums[tile] = sum;
  });
  return std::sqrt(analysis.ranks().reduced(std::accumulate(sums.begin(), sums.end(), 0.0)));
}

double first_residual(Analysis& analysis, const LoadCase& load) {
  const LoadCase scaled = analysis.in_solver_units(load);
  const auto prescribed = [&](const Index3& node) {
    Vector3 values = scaled.fixed(node);
    if (values == Vector3{}) return values;
    const Vector3 displacement = scaled.displacement(node);
    for (int axis = 0; axis < 3; ++axis) values[axis] = values[axis] != 0 ? displacement[axis] : 0;
    return values;
  };
  Solver& solver = analysis.solver();
  write_nodes(analysis.grid(), prescribed, solver.multigrid().matrix().engine(), solver.solution());
  return residual_norm(analysis, load);
}

/// In N: a bound on what the rounding of the displacements alone leaves of the residual.
double rounding_residual(Analysis& analysis) {
  const Array<double> u = analysis.nodal_displacements();
  const double squares = std::inner_product(u.begin(), u.end(), u.begin(), 0.0);
  return kForceRounding * analysis.modulus_unit() * analysis.length_unit() *
         std::sqrt(analysis.ranks().reduced(squares));
}

}  // namespace

std::pair<Convergence, ForceResidual> solve_to_residual(Analysis& analysis, const LoadCase& load,
                                                        Accuracy accuracy, double tolerance) {
  const double first = first_residual(analysis, load);
  ForceResidual residual;
  double lowest = HUGE_VAL;
  int waited = 0;
  accuracy.accepts = [&] {
    residual.absolute = residual_norm(analysis, load);
    residual.relative = residual.absolute / (first > 0 ? first : 1);
    waited = residual.relative < lowest ? 0 : waited + 1;
    lowest = std::min(lowest, residual.relative);
    if (waited >= kStall && residual.absolute <= rounding_residual(analysis)) return true;
    if (waited > kPatience) {
      throw ConvergenceError("the relative residual falls no lower than {:.1e}, so not to {}",
                             lowest, tolerance);
    }
    return residual.relative <= tolerance;
  };
  Convergence convergence = analysis.solve(load, accuracy);
  return {std::move(convergence), residual};
}

}  // namespace voxphys::physics::bone
