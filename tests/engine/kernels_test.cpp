#include <numeric>

#include "bone/elastic/analysis.hpp"
#include "engine/kernel_fixture.hpp"

namespace voxphys {
namespace {

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Values added(Values a, double factor, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

TEST_P(Kernels, ProductAndDotsMatchGaussIntegration) {
  for (const Level* level : {&grid_.level, &coarse_[0], &coarse_[1]}) {
    TileOperator matrix = matrix_of(*level);
    const Values x = random_values(std::size_t{3} * level->node_count());
    const Values y = random_values(x.size());
    const Values ax = product(*level, x);
    const Vector x_there = engine_.upload(x);
    const Vector y_there = engine_.upload(y);
    const auto sums = matrix.total(matrix.dots(x_there, y_there, y_there));
    expect_close({sums.begin(), sums.end()}, {dot(x, ax), dot(y, ax), dot(x, y)}, 3 * precision());
    matrix.subtract_product({engine_.upload(std::array{0.0, 0.5}), 1}, x_there, y_there);
    expect_close(read(y_there), added(y, -0.5, ax), precision());
  }
}

TEST_P(Kernels, RelaxationIsAJacobiStepThatSparesFixedUnknowns) {
  for (const Level* level : {&grid_.level, &coarse_[0]}) {
    TileOperator matrix = matrix_of(*level);
    const std::size_t size = std::size_t{3} * level->node_count();
    Values fixed = random_values(size);
    for (double& value : fixed) value = value > 0.7 ? value : 0;
    matrix.fix(engine_.upload(fixed), matrix.new_vector());
    const Vector x_there = matrix.new_vector();
    matrix.relax_from_zero(0.3, engine_.upload(Values(size, 1)), x_there);
    const Values weights = read(x_there);

    Values diagonal(size);
    const twin::Matrix24 mean = twin::element_matrix(materials_.mean, materials_.sides);
    std::size_t cell = 0;
    for (const auto& nodes : connectivity(*level)) {
      for (int i = 0; i < 24; ++i)
        diagonal[3 * nodes[i / 3] + i % 3] += level->scales[cell] * mean[i][i];
      ++cell;
    }
    for (std::size_t i = 0; i < size; ++i) {
      // Weights keep 5 bits, and must never be too large.
      ASSERT_LE(weights[i] * diagonal[i], fixed[i] != 0 ? 0 : 0.3 * (1 + 1e-5));
      ASSERT_GE(weights[i] * diagonal[i], fixed[i] != 0 ? 0 : 0.3 * (1 - 1.0 / 32));
    }
    const Values b = random_values(size);
    Values x = random_values(size);
    engine_.write(x_there, 0, x);
    matrix.relax(0.3, engine_.upload(b), x_there);
    const Values residual = added(b, -1, product(*level, x));
    for (std::size_t i = 0; i < size; ++i) x[i] += weights[i] * residual[i];
    expect_close(read(x_there), x, precision());
  }
}

TEST_P(Kernels, RestrictionIsTheTransposeOfProlongation) {
  for (const auto& [fine, coarse] :
       {std::pair{&grid_.level, &coarse_[0]}, {&coarse_[0], &coarse_[1]}}) {
    TileOperator matrix = matrix_of(*fine);
    const Values x = random_values(std::size_t{3} * fine->node_count());
    const Values b = random_values(x.size());
    const Values parents = random_values(std::size_t{3} * coarse->node_count());
    const Vector restricted = engine_.upload(parents);
    const Vector prolonged = engine_.upload(x);
    matrix.add_prolonged(restricted, prolonged);
    matrix.restrict_residual(engine_.upload(b), engine_.upload(x), restricted);
    const Values residual = added(b, -1, product(*fine, x));
    EXPECT_NEAR(dot(read(restricted), parents), dot(residual, added(read(prolonged), -1, x)),
                precision() * std::sqrt(dot(residual, residual) * dot(parents, parents)));
  }
}

TEST_P(Kernels, ProlongationIsTrilinear) {
  // With the weights of a patch's corners right, a coarse node's position is the one value that it
  // can have for all positions to come back. Corner nodes of patches show it.
  TileOperator matrix = matrix_of(grid_.level);
  const Level& level = grid_.level;
  Values parents(std::size_t{3} * coarse_[0].node_count());
  for (std::uint32_t tile = 0; tile < level.tile_count(); ++tile) {
    for (auto patch = level.tiles[tile].patch; patch < level.tiles[tile + 1].patch; ++patch) {
      const std::uint16_t* record = &level.transfer.patches[std::size_t{patch} * kBrickPatchSize];
      const Index3 low = grid_.position(tile, record[8]);
      for (int i = 0; i < 24; ++i) {
        const std::uint32_t node =
            level.transfer.parent_nodes[level.tiles[tile].parent + record[i / 3]];
        parents[3 * node + i % 3] = low[i % 3] + std::int64_t{2} * (i / 3 >> i % 3 & 1);
      }
    }
  }
  const Vector x = matrix.new_vector();
  matrix.clear(x);
  matrix.add_prolonged(engine_.upload(parents), x);
  Values wanted;
  for (const Index3& position : positions_)
    wanted.insert(wanted.end(), position.begin(), position.end());
  EXPECT_EQ(read(x), wanted);
}

TEST_P(Kernels, FieldsAreThoseAtTheCentre) {
  Solver solver(engine_, ranks_, grid_, coarse_, materials_);
  const Values x = random_values(std::size_t{3} * grid_.level.node_count());
  engine_.write(solver.solution(), 0, x);
  const twin::StrainMatrix centre = twin::strain_matrix(materials_.sides, {});
  std::array<Values, kEffectiveStrain + 1> wanted;
  Values integrals(7);
  std::size_t cell = 0;
  for (const auto& nodes : connectivity(grid_.level)) {
    const Elasticity& material = materials_.kinds[grid_.level.kinds[cell]];
    std::array<double, wanted.size()> values{};
    for (int i = 0; i < 24; ++i) {
      values[kDisplacement + i % 3] += x[3 * nodes[i / 3] + i % 3] / 8;
      for (int k = 0; k < 6; ++k) values[kStrain + k] += centre[k][i] * x[3 * nodes[i / 3] + i % 3];
    }
    double* s = &values[kStress];
    for (int a = 0; a < 6; ++a) {
      for (int b = 0; b < 6; ++b) s[a] += twin::hooke(material, a, b) * values[kStrain + b];
      values[kEnergyDensity] += s[a] * values[kStrain + a] / 2;
      integrals[a] += grid_.level.scales[cell] * s[a];
    }
    values[kVonMises] =
        std::sqrt(s[0] * s[0] + s[1] * s[1] + s[2] * s[2] - s[0] * s[1] - s[1] * s[2] -
                  s[2] * s[0] + 3 * (s[3] * s[3] + s[4] * s[4] + s[5] * s[5]));
    values[kEffectiveStrain] = std::sqrt(2 * values[kEnergyDensity] / material.modulus);
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i].push_back(values[i]);
    ++cell;
  }
  for (std::uint32_t quantity = 0; quantity < wanted.size(); ++quantity) {
    const Array<float> found = solver.evaluate(quantity);
    expect_close({found.begin(), found.end()}, wanted[quantity], 2e-6);
  }
  integrals.back() = dot(x, product(grid_.level, x));
  const auto found = solver.integrate_stress();
  expect_close({found.begin(), found.end()}, integrals, precision());
}

TEST_P(Kernels, ConjugateGradientsMatchTheTextbook) {
  const Level& level = coarse_[0];
  TileOperator matrix = matrix_of(level);
  const Values b = product(level, random_values(std::size_t{3} * level.node_count()));
  Values x(b.size());
  Values r = b;
  Values p = b;
  for (int step = 0; step < 2; ++step) {
    const Values ap = product(level, p);
    const double rho = dot(r, r);
    x = added(x, rho / dot(p, ap), p);
    r = added(r, -rho / dot(p, ap), ap);
    p = added(r, dot(r, r) / rho, p);
  }
  ConjugateGradients cg(
      matrix, [&](const Vector& from, const Vector& to) { engine_.write(to, 0, read(from)); });
  const Vector x_there = matrix.new_vector();
  cg.two_steps(engine_.upload(b), x_there);
  expect_close(read(x_there), x, 10 * precision());

  const Vector r_there = engine_.upload(b);
  matrix.clear(x_there);
  cg.start(x_there, r_there);
  const double first = cg.step(x_there, r_there).decrement;
  EXPECT_NEAR((first + cg.step(x_there, r_there).decrement) / dot(x, b), 1, 10 * precision());
  expect_close(read(x_there), x, 10 * precision());
  double peak = 0;
  for (std::size_t i = 0; i < x.size(); i += 3)
    peak = std::max(peak, std::hypot(x[i], x[i + 1], x[i + 2]));
  EXPECT_NEAR(matrix.peak(x_there) / peak, 1, 10 * precision());
}

TEST_P(Kernels, DenseSolverInvertsASingularMatrixOnItsRange) {
  const Level& level = coarse_.back();
  TileOperator matrix = matrix_of(level);
  const Vector x = matrix.new_vector();
  matrix.clear(x);
  const DenseSolver solver(engine_, level, cell_, x);
  const Values b = product(level, random_values(std::size_t{3} * level.node_count()));
  solver.solve(engine_.upload(b), x);
  expect_close(product(level, read(x)), b, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(On, Kernels,
                         testing::Combine(testing::ValuesIn(all_devices()),
                                          testing::Values(Precision::kSingle, Precision::kDouble)),
                         target_name);

}  // namespace
}  // namespace voxphys
