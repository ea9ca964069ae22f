#include "io/vtk/vtk_mesh.hpp"

#include <algorithm>

#include "io/vtk/vtk_layout.hpp"

namespace voxphys {
namespace {

int points_of(VtkCellType type) {
  // By VTK's number.
  constexpr std::array<int, 27> kPoints{0, 1, 0, 2, 0, 3, 0, 0, 0, 4, 4,  0,  8, 6,
                                        5, 0, 0, 0, 0, 0, 0, 3, 6, 8, 10, 20, 15};
  return kPoints.at(static_cast<std::size_t>(type));
}

std::vector<VtkCellType> type_of_each_cell(const VtkMesh& mesh) {
  if (mesh.types.size() != 1) return {mesh.types.begin(), mesh.types.end()};
  std::vector<VtkCellType> types(mesh.connectivity.size() / points_of(mesh.types[0]));
  std::ranges::fill(types, mesh.types[0]);
  return types;
}

}  // namespace

void write_vtk_mesh(const Path& path, const VtkMesh& mesh) {
  const std::vector<VtkCellType> types = type_of_each_cell(mesh);
  std::vector<std::int64_t> ends;
  ends.reserve(types.size());
  std::int64_t end = 0;
  for (const VtkCellType type : types) ends.push_back(end += points_of(type));
  if (end != std::ssize(mesh.connectivity)) {
    throw std::logic_error("a mesh's cells do not match their types");
  }

  VtkLayout layout(std::ssize(mesh.points), std::ssize(types));
  std::vector<std::span<const std::byte>> arrays;
  const auto add = [&](std::string_view type, std::string_view name, auto values,
                       const std::vector<std::string>& components = {}) {
    arrays.push_back(std::as_bytes(values));
    layout.array(type, name, components, std::ssize(arrays.back()));
  };
  const auto add_field = [&](const MeshField& field, std::size_t count) {
    constexpr std::array kTypes{"Float32", "Float64", "Int32", "Int64"};
    std::visit(
        [&](auto values) {
          if (values.size() != count * std::max<std::size_t>(field.components.size(), 1)) {
            throw std::logic_error("the field " + field.name + " does not match its mesh");
          }
          add(kTypes[field.values.index()], field.name, values, field.components);
        },
        field.values);
  };
  layout.section("Points");
  add("Float64", "points", mesh.points, {"x", "y", "z"});
  layout.section("Cells");
  add("Int32", "connectivity", mesh.connectivity);
  add("Int64", "offsets", std::span(ends));
  add("UInt8", "types", std::span(types));
  layout.section("PointData");
  for (const MeshField& field : mesh.point_fields) add_field(field, mesh.points.size());
  layout.section("CellData");
  for (const MeshField& field : mesh.cell_fields) add_field(field, types.size());

  OutputFile file(path);
  const std::vector<std::int64_t> starts = layout.write(file);
  for (std::size_t i = 0; i < arrays.size(); ++i) file.write_at(starts[i], arrays[i]);
  file.commit();
}

}  // namespace voxphys
