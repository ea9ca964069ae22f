#include "heat/mesh/paper_square.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "heat/mesh/analysis.hpp"

namespace voxphys::physics::heat {
namespace {

using namespace fem;

/// The paper gives these, in SI units and C.
constexpr double kSide = 0.1;
constexpr double kConductivity = 50;
constexpr double kCapacity = 7850.0 * 470;
constexpr double kInitialTemperature = 20;
constexpr double kEdgeTemperature = 100;
constexpr double kProbeHeight = 0.005;

MeshModel square_model(std::int32_t side) {
  MeshModel model;
  Mesh& mesh = model.mesh;
  const std::int32_t cells = side - 1;
  mesh.space = Space::kPlane;
  mesh.points.resize(static_cast<std::size_t>(side) * side);
  parallel_each(mesh.node_count(), [&](std::int32_t i) {
    const std::int32_t row = i / side;
    mesh.points[i] = {kSide * (i % side) / cells, kSide * row / cells, 0};
  });
  mesh.sections.assign(static_cast<std::size_t>(cells) * cells, 0);
  ElementBlock& block = mesh.blocks.emplace_back(
      ElementBlock{{{Family::kQuadrilateral, false}}, 0, mesh.element_count()});
  block.nodes.resize(4 * std::size_t{block.count});
  parallel_each(block.count, [&](std::int32_t i) {
    const std::int32_t node = i + i / cells;
    std::ranges::copy(std::array{node, node + 1, node + side + 1, node + side},
                      &block.nodes[4 * std::size_t(i)]);
  });
  const double k = kConductivity;
  model.sections = {
      {std::make_shared<Curve>(Curve{.width = 6, .arguments = {0}, .values = {k, 0, k, 0, 0, k}}),
       std::make_shared<Curve>(Curve{.width = 1, .arguments = {0}, .values = {kCapacity}})}};
  model.initial_temperatures.assign(mesh.node_count(), kInitialTemperature);
  const auto bottom = std::make_shared<std::vector<std::uint32_t>>(side);
  std::iota(bottom->begin(), bottom->end(), 0);
  model.steps = {{.name = "1", .prescribed = {{bottom, {kEdgeTemperature}}}}};
  return model;
}

}  // namespace

SquareResult solve_paper_square(std::int64_t nodes_per_side, Device& device, Monitor& monitor) {
  if (nodes_per_side < 2 || nodes_per_side > 10000) {
    throw InputError("the square takes 2 to 10000 nodes on a side, not {}", nodes_per_side);
  }
  require_memory(800.0 * nodes_per_side * nodes_per_side, "The square", "Take fewer nodes.");
  const MeshModel model = square_model(static_cast<std::int32_t>(nodes_per_side));
  MeshAnalysis analysis(model, {.integration = {.lumped_capacity = false}}, device, monitor);
  analysis.run([] {});
  const double rows = kProbeHeight / kSide * (nodes_per_side - 1);
  const auto below = static_cast<std::uint32_t>(rows);
  const auto side = static_cast<std::uint32_t>(nodes_per_side);
  const Array<double> around =
      analysis.temperatures_at(std::array{below * side, (below + 1) * side});
  return {model.mesh.node_count(), static_cast<int>(analysis.iterations()),
          std::lerp(around[0], around[1], rows - below)};
}

}  // namespace voxphys::physics::heat
