// A file for ParaView (.vtu) with cells of any type, and fields on its points and cells.
//
//   write_vtk_mesh(path, {.points = nodes, .connectivity = corners, .types = types,
//                         .point_fields = {{"temperature", std::span(temperatures)}}});
#pragma once

#include <variant>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// VTK's numbers. A cell's points are in VTK's order.
enum class VtkCellType : std::uint8_t {
  kVertex = 1,
  kLine = 3,
  kTriangle = 5,
  kQuad = 9,
  kTetrahedron = 10,
  kHexahedron = 12,
  kWedge = 13,
  kPyramid = 14,
  kQuadraticLine = 21,
  kQuadraticTriangle = 22,
  kQuadraticQuad = 23,
  kQuadraticTetrahedron = 24,
  kQuadraticHexahedron = 25,
  kQuadraticWedge = 26,
};

struct MeshField {
  std::string name;
  /// Components alternate.
  std::variant<std::span<const float>, std::span<const double>, std::span<const std::int32_t>,
               std::span<const std::int64_t>>
      values;
  /// Empty for a scalar.
  std::vector<std::string> components = {};
};

/// A view of the caller's arrays.
struct VtkMesh {
  std::span<const Vector3> points;
  /// The points of one cell after another, from 0.
  std::span<const std::int32_t> connectivity;
  /// One for each cell, or one for all.
  std::span<const VtkCellType> types;
  std::vector<MeshField> point_fields = {};
  std::vector<MeshField> cell_fields = {};
};

/// Throws a std::logic_error if the arrays' lengths do not agree.
void write_vtk_mesh(const Path& path, const VtkMesh& mesh);

}  // namespace voxphys
