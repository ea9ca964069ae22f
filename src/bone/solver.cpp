#include "bone/solver.hpp"

#include <cmath>

#include "grid/transport.hpp"

namespace voxphys {
namespace {

/// What a step of one voxel along each axis adds to the displacement.
std::array<double, 9> affine_steps(const Voigt& strain, const Vector3& sides) {
  std::array<double, 9> steps{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j)
      steps[3 * i + j] = sides[i] * (i == j ? strain[i] : strain[6 - i - j] / 2);
  }
  return steps;
}

CellMatrix matrices_of(const CellMaterials& materials) {
  CellMatrix mean = cell_matrix(materials.mean, materials.sides);
  for (const Elasticity& kind : materials.kinds) {
    std::ranges::copy(cell_matrix(kind, materials.sides).constants, std::back_inserter(mean.kinds));
  }
  return mean;
}

std::vector<double> laws_of(const CellMaterials& materials) {
  std::vector<double> laws;
  for (const Elasticity& kind : materials.kinds) {
    std::ranges::copy(cell_law(kind, materials.sides), std::back_inserter(laws));
  }
  return laws;
}

}  // namespace

Solver::Solver(Engine& engine, Communicator& ranks, const VoxelGrid& grid,
               const std::deque<Level>& coarse, const CellMaterials& materials)
    : grid_(grid),
      sides_(materials.sides),
      laws_(engine.upload(laws_of(materials))),
      multigrid_(engine, ranks, grid.level, coarse, matrices_of(materials)),
      x_(multigrid_.matrix().new_vector()) {}

void Solver::start(const LoadCase& load, const Vector& scratch) {
  const Engine& engine = multigrid_.matrix().engine();
  write_nodes(grid_, load.fixed, engine, scratch);
  multigrid_.fix(scratch, x_);
  write_nodes(grid_, load.displacement, engine, x_);
  affine_ = affine_steps(load.strain.value_or(Voigt{}), sides_);
}

Convergence Solver::solve(const LoadCase& load, const Accuracy& accuracy, Monitor& monitor) {
  TileOperator& matrix = multigrid_.matrix();
  const Vector r = matrix.new_vector();
  start(load, r);
  const auto load_r = [&] {
    load.force ? write_nodes(grid_, load.force, matrix.engine(), r) : matrix.clear(r);
    if (load.strain) matrix.add_tiles("strain_tiles", r, Reals{affine_});
  };
  load_r();
  ConjugateGradients cg(
      matrix, [&](const Vector& b, const Vector& z) { multigrid_.apply(b, z, &monitor); });
  cg.start(x_, r);
  const auto true_energy = [&] {
    return load.strain ? integrate_stress().back() : matrix.total(matrix.dots(x_, x_, r))[0];
  };

  Convergence result{true_energy(), {}, 0};
  double checked_energy = result.energy;
  const double floor = accuracy.energy_floor * result.energy;
  const bool is_single = matrix.engine().precision() == Precision::kSingle;
  double least_error = 1;
  std::vector<double> decrements;
  for (bool done = false; !done;) {
    if (std::ssize(decrements) == accuracy.max_iterations) {
      throw ConvergenceError(
          "no convergence in {} iterations: the estimated error is {:.1e}. Raise --max-iterations, "
          "or look for very soft or barely connected parts.",
          decrements.size(), result.history.back());
    }
    const auto [length, decrement] = cg.step(x_, r);
    decrements.push_back(decrement);
    result.energy -= decrement;
    // Subtraction loses digits once the energy has fallen far, and under forces the energy rises.
    if (load.force ? decrement > 0.01 * checked_energy : result.energy < 1e-3 * checked_energy) {
      result.energy = checked_energy = true_energy();
    }
    const double scale = std::max(result.energy, floor);
    if (scale <= 0) throw InputError("the load strains no bone");
    const double error = result.history.emplace_back(error_estimate(decrements) / scale);
    monitor.step("solving", std::log(std::min(error, 1.0)) / std::log(accuracy.tolerance));
    // Rounding leaves a trace of load on any motion that is free, and in the end it takes over.
    least_error = std::min(least_error, error);
    if (is_single && least_error < 1e-4 &&
        error > std::max(1000 * least_error, accuracy.tolerance)) {
      result.rounding = error;
      return result;
    }
    done = decrements.size() >= 3 && error <= accuracy.tolerance;
    if (done && accuracy.displacements) {
      done = std::abs(length) * matrix.peak(cg.direction()) <=
             0.1 * std::sqrt(accuracy.tolerance) * matrix.peak(x_);
    }
    if (done && accuracy.accepts) done = accuracy.accepts();
  }
  result.energy = true_energy();

  // The residual that the iteration carries drifts from the true one. What is left of the true one
  // is rough, so a Jacobi step measures its energy.
  load_r();
  matrix.subtract_product(unit_scalar(matrix.engine()), x_, r);
  matrix.relax_from_zero(1, r, cg.scratch());
  result.rounding =
      matrix.total(matrix.dots(cg.scratch(), r, r))[2] / std::max(result.energy, floor);
  result.history.back() = std::max(result.history.back(), result.rounding);
  return result;
}

std::array<double, 7> Solver::integrate_stress() {
  TileOperator& matrix = multigrid_.matrix();
  std::array<double, 7> totals{};
  const std::size_t count = totals.size() * grid_.level.tile_count();
  const Buffer sums = matrix.engine().allocate_reals(count);
  matrix.run_tiles("stress_tiles", Reals{affine_}, Reals{sides_}, x_, sums);
  const Array<double> parts = matrix.engine().read(sums, 0, count);
  for (std::size_t i = 0; i < count; ++i) totals[i % totals.size()] += parts[i];
  matrix.ranks().reduce(totals, Reduction::kSum);
  return totals;
}

Vector Solver::forces() {
  TileOperator& matrix = multigrid_.matrix();
  Vector forces = matrix.new_vector();
  matrix.clear(forces);
  matrix.subtract_product({matrix.engine().upload(std::array{-1.0}), 0}, x_, forces);
  return forces;
}

Array<float> Solver::evaluate(std::uint32_t quantity) {
  TileOperator& matrix = multigrid_.matrix();
  Device& device = matrix.engine().device();
  Array<float> values(grid_.level.cell_count());
  const Buffer computed = device.allocate(sizeof(float) * values.size());
  matrix.run_tiles("evaluate_cells", laws_, quantity, x_, computed);
  device.read(computed, 0, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace voxphys
