// A finite element mesh. Nodes and elements are numbered from 0, and every node is in an element.
#pragma once

#include <span>
#include <string>

#include "heat/mesh/element_shape.hpp"
#include "voxphys/array.hpp"

namespace voxphys::physics::heat::fem {

/// A plane mesh lies in x and y. An axisymmetric one turns about the y axis.
enum class Space { kSolid, kPlane, kAxisymmetric };

struct ElementType {
  Shape shape;
  bool reduced = false;
  /// A stress element, through which only CalculiX conducts heat. It has CalculiX's points.
  bool calculix = false;

  const Rule& conduction_rule() const;
  const Rule& capacity_rule() const { return gauss_rule(shape, shape.quadratic ? 3 : 2); }
  /// This rule is for the integrals of the shape functions themselves.
  const Rule& share_rule(Space space) const;
  /// This rule is for film and radiation, where they are not integrated at the nodes.
  const Rule& face_rule(Shape face) const;
  bool operator==(const ElementType&) const = default;
};

/// Consecutive elements of one type.
struct ElementBlock {
  ElementType type;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  /// The nodes of one element follow those of another.
  Array<std::int32_t> nodes = {};

  std::span<const std::int32_t> nodes_of(std::uint32_t element) const {
    const std::size_t each = type.shape.nodes();
    return {nodes.data() + (element - first) * each, each};
  }
};

/// A face goes by the number `kFaceSlots * element + face`.
constexpr std::uint32_t kFaceSlots = 8;

struct Mesh {
  Space space = Space::kSolid;
  Array<Vector3> points;
  std::vector<ElementBlock> blocks;
  /// This is each element's index in the model's sections.
  Array<std::uint32_t> sections;

  std::uint32_t node_count() const { return points.size(); }
  std::uint32_t element_count() const { return sections.size(); }
  const ElementBlock& block_of(std::uint32_t element) const;
};

/// The nodes of an element, or of one of its faces.
struct Cell {
  Shape shape;
  int count;
  std::array<std::int32_t, kMaxNodes> nodes;
};

Cell element_cell(const Mesh& mesh, std::uint32_t element);
Cell face_cell(const Mesh& mesh, std::uint32_t face);

/// The volume or area for which an integration point stands, at a thickness of 1.
double point_measure(const Mesh& mesh, const Cell& cell, const ShapePoint& point);

/// The gradient of a nodal field at a point of an element.
Vector3 gradient_at(const Mesh& mesh, std::uint32_t element, const ShapePoint& point,
                    std::span<const double> field);

/// The first element that is flat or inside out at an integration point.
std::optional<std::uint32_t> first_inverted(const Mesh& mesh);

/// The faces that only one element has, in ascending order.
std::vector<std::uint32_t> free_faces(const Mesh& mesh);

/// A value between nodes.
struct Interpolation {
  std::vector<std::uint32_t> nodes;
  std::vector<double> weights;
};

/// The result is empty if the position is in no element. A flat mesh ignores z.
std::optional<Interpolation> locate(const Mesh& mesh, const Vector3& position);

}  // namespace voxphys::physics::heat::fem
