// The elastoplastic kernels on every instruction set and device. tests/cli/plastic_twin.py is the
// plain twin of the law; here each build must match the linear product, and the first build.
#include "bone/plastic/plastic_cells.hpp"

#include "engine/grid/transport.hpp"
#include "engine/kernel_fixture.hpp"

namespace voxphys::physics::bone {
namespace {

using NodalForces = std::map<Index3, Vector3>;

/// A rough displacement, in voxels.
Vector3 wobble(const Index3& node, double phase) {
  const double angle = 1.3 * node[0] + 2.9 * node[1] + 0.7 * node[2] * node[0] + phase;
  return {0.01 * std::sin(angle), 0.01 * std::cos(2 * angle), 0.01 * std::sin(3 * angle)};
}

/// Random bone whose cells differ in modulus, Poisson ratio, and whether they can yield.
Model random_model() {
  const Index3 shape{37, 19, 18};
  Model model{twin::random_mask(shape, 0.45, 2),
              {{}, shape},
              {0.8, 1, 1.25},
              {isotropic(0.2), isotropic(0.35)}};
  model.properties = [](const VoxelGrid& grid) {
    CellProperties cells;
    for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
      grid.visit_cells(tile, [&](std::uint32_t /*cell*/, const Index3& voxel) {
        cells.moduli.push_back(5000 + 2e5 * wobble(voxel, 0)[0]);
        cells.materials.push_back(voxel[0] % 3 == 0 ? 1 : 0);
        cells.excluded.push_back(voxel[2] == 5 ? 1 : 0);
      });
    }
    return cells;
  };
  return model;
}

/// The forces after a first step has been committed, and those of the linear product.
std::array<NodalForces, 2> forces_on(const Target& target, const YieldLaw& law) {
  const Model model = random_model();
  const auto device = open_device(std::get<0>(target));
  Communicator ranks;
  Monitor monitor;
  Analysis analysis(model, {PreconditionerKind::kJacobi, std::get<1>(target)}, *device, ranks,
                    monitor);
  const VoxelGrid& grid = analysis.grid();
  TileOperator& matrix = analysis.solver().multigrid().matrix();
  const auto displaced = [&](double phase) {
    Vector vector = matrix.new_vector();
    write_nodes(
        grid, [=](const Index3& node) { return wobble(node, phase); }, matrix.engine(), vector);
    return vector;
  };
  const Vector x = displaced(0);
  const Vector d = displaced(1);
  const std::array r{matrix.new_vector(), matrix.new_vector()};
  matrix.clear(r[1]);
  PlasticCells cells(analysis, law);
  cells.resist(x, r[1], r[0], true);
  cells.resist(x, d, r[0]);
  for (const Vector& part : {x, d})
    matrix.subtract_product(unit_scalar(matrix.engine()), part, r[1]);
  std::array<NodalForces, 2> forces;
  for (int i = 0; i < 2; ++i) {
    const Array<double> values = matrix.engine().read(r[i], 0, 3 * std::size_t{matrix.nodes()});
    for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
      grid.visit_nodes(tile, [&](std::size_t node, const Index3& at) {
        std::copy_n(&values[3 * node], 3, forces[i][at].begin());
      });
    }
  }
  return forces;
}

double largest_difference(const NodalForces& a, const NodalForces& b) {
  double largest = 0;
  for (const auto& [node, force] : a) {
    for (int i = 0; i < 3; ++i) {
      const double difference = std::abs(force[i] - b.at(node)[i]);
      largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
  }
  return largest;
}

class PlasticKernels : public testing::TestWithParam<Target> {};

// Forces are about 0.01.

TEST_P(PlasticKernels, BelowYieldGiveTheLinearProduct) {
  const auto [plastic, linear] = forces_on(GetParam(), {.stress = 1e4});
  EXPECT_LT(largest_difference(plastic, linear), 3e-8);
}

TEST_P(PlasticKernels, PastYieldAgreeWithTheFirstBuild) {
  const YieldLaw law{.stress = 40, .tension_ratio = 0.5, .hardening = 0.03};
  const Target first{list_devices(Backend::kCpu).front(), Precision::kDouble};
  const auto [plastic, linear] = forces_on(GetParam(), law);
  EXPECT_GT(largest_difference(plastic, linear), 3e-3);
  EXPECT_LT(largest_difference(plastic, forces_on(first, law)[0]), 3e-8);
}

INSTANTIATE_TEST_SUITE_P(Devices, PlasticKernels,
                         testing::Combine(testing::ValuesIn(all_devices()),
                                          testing::Values(Precision::kSingle, Precision::kDouble)),
                         target_name);

}  // namespace
}  // namespace voxphys::physics::bone
