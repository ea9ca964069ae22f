#include "heat/commands/heat_deck_fields.hpp"

#include <fmt/compile.h>

#include "io/file/file.hpp"
#include "io/table/spreadsheet.hpp"
#include "io/vtk/vtk_mesh.hpp"

namespace voxphys {
namespace {

VtkCellType vtk_type(fem::Shape shape) {
  using enum VtkCellType;
  constexpr std::array kLinear{kLine, kTriangle, kQuad, kTetrahedron, kWedge, kHexahedron};
  constexpr std::array kQuadratic{kQuadraticLine,        kQuadraticTriangle, kQuadraticQuad,
                                  kQuadraticTetrahedron, kQuadraticWedge,    kQuadraticHexahedron};
  return (shape.quadratic ? kQuadratic : kLinear)[static_cast<int>(shape.family)];
}

void write_mesh(const Path& path, const fem::Mesh& mesh, std::vector<MeshField> point_fields,
                std::vector<MeshField> cell_fields) {
  const fem::ElementBlock& first = mesh.blocks.front();
  std::span<const std::int32_t> connectivity = first.nodes;
  std::vector<VtkCellType> types{vtk_type(first.type.shape)};
  Array<std::int32_t> joined;
  if (mesh.blocks.size() > 1) {
    types.clear();
    for (const fem::ElementBlock& block : mesh.blocks) {
      types.resize(types.size() + block.count, vtk_type(block.type.shape));
      joined.insert(joined.end(), block.nodes.begin(), block.nodes.end());
    }
    connectivity = joined;
  }
  write_vtk_mesh(
      path, {mesh.points, connectivity, types, std::move(point_fields), std::move(cell_fields)});
}

void write_node_table(const Path& path, const fem::MeshModel& model, const MeshState& state,
                      Monitor& monitor) {
  constexpr std::size_t kRows = 2048;
  const std::size_t count = model.mesh.node_count();
  std::vector<std::string> instances, pieces(4 * std::size_t(thread_count()));
  for (const std::string& name : model.labels.instances) instances.push_back(text_cell(name));
  OutputFile file(path);
  file.write_text("instance,node,x,y,z,temperature,reaction\n");
  for (std::size_t first = 0; first < count; first += kRows * pieces.size()) {
    monitor.check();
    parallel_for(std::ssize(pieces), [&](std::size_t piece) {
      fmt::memory_buffer text;
      for (auto i = first + piece * kRows; i < std::min(count, first + (piece + 1) * kRows); ++i) {
        const auto [x, y, z] = model.mesh.points[i];
        fmt::format_to(fmt::appender(text), FMT_COMPILE("{},{},{},{},{},{},{}\n"),
                       instances[model.labels.node_instances[i]], model.labels.nodes[i], x, y, z,
                       state.temperatures[i], state.reactions[i]);
      }
      pieces[piece].assign(text.data(), text.size());
    });
    for (const std::string& piece : pieces) file.write_text(piece);
  }
  file.commit();
}

}  // namespace

void write_frame(const Path& path, const fem::MeshModel& model,
                 std::span<const double> temperatures) {
  write_mesh(path, model.mesh, {{"temperature", temperatures}}, {});
}

void give_fields(const fem::MeshModel& model, const MeshState& state, bool node_table,
                 JobRun& run) {
  const fem::Labels& labels = model.labels;
  Array<float> fluxes = fem::heat_fluxes(model, state.temperatures);
  if (OutputFolder* folder = run.folder()) {
    std::vector<MeshField> at_nodes{{"temperature", std::span(state.temperatures)},
                                    {"reaction", std::span(state.reactions)},
                                    {"node", std::span(labels.nodes)}};
    if (labels.instances.size() > 1)
      at_nodes.push_back({"instance", std::span(labels.node_instances)});
    write_mesh(folder->file("result.vtu"), model.mesh, at_nodes,
               {{"heat_flux", std::span<const float>(fluxes), {"x", "y", "z"}},
                {"element", std::span(labels.elements)}});
    if (node_table) write_node_table(folder->file("nodes.csv"), model, state, run.monitor());
  }
  if (Fields* memory = run.memory()) {
    Array<double> points(3 * model.mesh.points.size());
    std::memcpy(points.data(), model.mesh.points.data(), points.size() * sizeof(double));
    memory->tables.push_back({"temperature", 1, state.temperatures});
    memory->tables.push_back({"reaction", 1, state.reactions});
    memory->tables.push_back({"points", 3, std::move(points)});
    memory->tables.push_back({"node", 1, labels.nodes});
    memory->tables.push_back({"instance", 1, labels.node_instances});
    memory->tables.push_back({"heat_flux", 3, std::move(fluxes)});
    memory->tables.push_back({"element", 1, labels.elements});
  }
}

}  // namespace voxphys
