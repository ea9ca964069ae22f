// The mesh's kernels on every instruction set and device, against plain loops over a dense matrix.
#include <random>

#include "devices.hpp"
#include "heat/mesh/paper_square.hpp"
#include "heat/mesh/system.hpp"

namespace voxphys::physics::heat::fem {
namespace {

constexpr std::int32_t kColumns = 19;

/// A row of uneven bricks, with a tetrahedron on each. Both properties are linear in temperature.
MeshModel uneven_model() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> jitter(-0.2, 0.2);
  MeshModel model;
  Mesh& mesh = model.mesh;
  for (int x = 0; x <= kColumns; ++x) {
    for (const auto [y, z] : {std::array{0, 0}, {1, 0}, {1, 1}, {0, 1}}) {
      mesh.points.push_back({x + jitter(random), y + jitter(random), z + jitter(random)});
      model.initial_temperatures.push_back(5 + 20 * jitter(random));
    }
  }
  mesh.blocks = {{{{Family::kBrick, false}}, 0, kColumns},
                 {{{Family::kTetrahedron, false}}, kColumns, kColumns}};
  for (std::int32_t i = 0; i < kColumns; ++i) {
    for (std::int32_t a = 0; a < 8; ++a) mesh.blocks[0].nodes.push_back(4 * i + a);
    for (const std::int32_t a : {0, 1, 3, 4}) mesh.blocks[1].nodes.push_back(4 * i + a);
  }
  for (std::uint32_t i = 0; i < 2 * kColumns; ++i) mesh.sections.push_back(i % 2);
  for (const double k : {3.0, 8.0}) {
    model.sections.push_back(
        {std::make_shared<Curve>(Curve{6, {0, 10}, {k, 1, 4, 0.5, -1, 5, 9, 0, k, 1, 0.2, 6}}),
         std::make_shared<Curve>(Curve{1, {0, 10}, {k, 2}})});
  }
  return model;
}

/// Adds an element's part of (K + C) T, with the properties at T.
void add_element(const MeshModel& model, std::uint32_t element, bool lumped,
                 std::vector<double>& y) {
  const Array<double>& t = model.initial_temperatures;
  const Section& section = model.sections[model.mesh.sections[element]];
  const ElementType& type = model.mesh.block_of(element).type;
  const Cell cell = element_cell(model.mesh, element);
  const auto at = [&](const ShapePoint& point) {
    double sum = 0;
    for (int a = 0; a < cell.count; ++a) sum += point.values[a] * t[cell.nodes[a]];
    return sum;
  };
  for (int a = 0; a < cell.count; ++a) {
    const std::int32_t node = cell.nodes[a];
    std::vector<double> hat(t.size());
    hat[node] = 1;
    for (const ShapePoint& point : type.conduction_rule()) {
      const Vector3 left = gradient_at(model.mesh, element, point, hat);
      const Vector3 right = gradient_at(model.mesh, element, point, t);
      constexpr std::array kColumnOf{0, 1, 3, 1, 2, 4, 3, 4, 5};
      for (int i = 0; i < 9; ++i) {
        y[node] += left[i / 3] * section.conductivity->at(at(point), kColumnOf[i]) * right[i % 3] *
                   point_measure(model.mesh, cell, point);
      }
    }
    for (const ShapePoint& point : type.capacity_rule()) {
      const double own = lumped ? t[node] : at(point);
      y[node] += point.values[a] * section.capacity->at(own) * own *
                 point_measure(model.mesh, cell, point);
    }
  }
}

TEST(MeshKernels, AssembleWhatPlainLoopsDo) {
  const MeshModel model = uneven_model();
  for (const DeviceInfo& info : all_devices()) {
    const auto device = open_device(info);
    Engine kernels(*device, mesh_heat_program(), Precision::kDouble);
    Engine sparse(*device, sparse_program(), Precision::kDouble);
    for (const bool lumped : {false, true}) {
      std::vector<double> expected(model.mesh.node_count());
      for (std::uint32_t i = 0; i < model.mesh.element_count(); ++i)
        add_element(model, i, lumped, expected);

      MeshSystem system(model, {.lumped_capacity = lumped}, kernels, sparse);
      const Buffer t = kernels.upload(model.initial_temperatures);
      const Buffer y = kernels.allocate_reals(expected.size());
      system.update_conduction(t);
      system.update_capacity(t, t);
      system.form_matrix(1, 1, t);
      system.matrix().multiply(t, y);
      const Array<double> found = kernels.read(y, 0, expected.size());
      for (std::size_t i = 0; i < found.size(); ++i) {
        ASSERT_NEAR(found[i], expected[i], 1e-11) << device_name(info) << ", node " << i;
      }
    }
  }
}

TEST(PaperSquare, MeetsTheClosedFormOnEveryInstructionSet) {
  for (const DeviceInfo& info : list_devices(Backend::kCpu)) {
    Monitor monitor;
    const SquareResult result = solve_paper_square(201, *open_device(info), monitor);
    EXPECT_NEAR(result.temperature_at_5_mm, 40.570, 0.03) << info.name;
    EXPECT_LE(result.iterations, 8) << info.name;
  }
}

}  // namespace
}  // namespace voxphys::physics::heat::fem
