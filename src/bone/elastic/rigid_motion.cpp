#include "bone/elastic/rigid_motion.hpp"

#include <Eigen/Eigenvalues>

namespace voxphys::physics::bone {
namespace {

using Matrix6 = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;

Vector3 to_real(const Index3& position, double offset) {
  return {position[0] + offset, position[1] + offset, position[2] + offset};
}

/// A voxel of the bone that has this node as a corner.
Index3 voxel_at(const Mask& bone, const Index3& node) {
  Index3 voxel{};
  for (int c = 0; c < 8; ++c) {
    voxel = {node[0] - (c & 1), node[1] - (c >> 1 & 1), node[2] - (c >> 2)};
    if (bone.has(voxel)) break;
  }
  return voxel;
}

std::vector<std::vector<RigidMotion>> find_free_motions(const Analysis& analysis,
                                                        const Components& bodies,
                                                        const LoadCase& load) {
  const Model& model = analysis.model();
  std::vector<Restraint> restraints(bodies.pieces().size());
  for (std::uint32_t tile = 0; tile < analysis.grid().level.tile_count(); ++tile) {
    analysis.grid().visit_owned_nodes(tile, [&](std::uint32_t /*node*/, const Index3& node) {
      const Vector3 fixed = load.fixed(node);
      if (fixed == Vector3{}) return;
      const std::uint32_t body = bodies.piece_at(voxel_at(model.bone, node));
      const Vector3 point =
          body_point(bodies.pieces()[body].box, model.voxel_size, to_real(node, 0));
      for (int axis = 0; axis < 3; ++axis) {
        if (fixed[axis] != 0) restraints[body].hold(point, axis);
      }
    });
  }
  std::vector<std::vector<RigidMotion>> motions;
  for (Restraint& restraint : restraints) {
    analysis.ranks().reduce(restraint.sums(), Reduction::kSum);
    motions.push_back(restraint.free_motions());
  }
  return motions;
}

}  // namespace

RigidMotion rigid_row(const Vector3& point, int axis) {
  RigidMotion row{};
  row[axis] = 1;
  row[3 + (axis + 1) % 3] = point[(axis + 2) % 3];
  row[3 + (axis + 2) % 3] = -point[(axis + 1) % 3];
  return row;
}

void Restraint::hold(const Vector3& point, int axis) {
  const Vector6 row(rigid_row(point, axis).data());
  Eigen::Map<Matrix6>(sums_.data()) += row * row.transpose();
}

std::vector<RigidMotion> Restraint::free_motions() const {
  const Eigen::SelfAdjointEigenSolver<Matrix6> modes{Matrix6(sums_.data())};
  std::vector<RigidMotion> motions;
  for (int i = 0; i < 6 && modes.eigenvalues()[i] <= 1e-12 * modes.eigenvalues()[5]; ++i) {
    Eigen::Map<Vector6>(motions.emplace_back().data()) = modes.eigenvectors().col(i);
  }
  return motions;
}

Vector3 body_point(const Box& box, const Vector3& voxel_size, const Vector3& position) {
  double size = 0;
  for (int axis = 0; axis < 3; ++axis) size = std::max(size, voxel_size[axis] * box.extent(axis));
  Vector3 point{};
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = (2 * position[axis] - box.low[axis] - box.high[axis]) * voxel_size[axis] / size;
  }
  return point;
}

std::array<Array<float>, 3> settled_displacements(Analysis& analysis, const LoadCase& load,
                                                  double factor) {
  std::array<Array<float>, 3> u;
  for (int axis = 0; axis < 3; ++axis) u[axis] = analysis.field(kDisplacement + axis, factor);
  const Model& model = analysis.model();
  const Components bodies(model.bone, Contact::kCorner);
  const auto motions = find_free_motions(analysis, bodies, load);
  if (std::ranges::all_of(motions, [](const auto& free) { return free.empty(); })) return u;

  const auto visit_values = [&](const auto& visit) {
    for (std::uint32_t tile = 0; tile < analysis.grid().level.tile_count(); ++tile) {
      analysis.grid().visit_cells(tile, [&](std::uint32_t cell, const Index3& voxel) {
        const std::uint32_t body = bodies.piece_at(voxel);
        const Vector3 point =
            body_point(bodies.pieces()[body].box, model.voxel_size, to_real(voxel, 0.5));
        for (int axis = 0; axis < 3; ++axis) {
          visit(body, Vector6(rigid_row(point, axis).data()), u[axis][cell]);
        }
      });
    }
  };
  // The normal equations of each body's least-squares fit, with the right side as a last column.
  std::vector<Eigen::Matrix<double, 6, 7>> sums(motions.size(),
                                                Eigen::Matrix<double, 6, 7>::Zero());
  visit_values([&](std::uint32_t body, const Vector6& row, double value) {
    sums[body].leftCols<6>().noalias() += row * row.transpose();
    sums[body].col(6) += value * row;
  });
  analysis.ranks().reduce({sums.front().data(), 42 * sums.size()}, Reduction::kSum);
  std::vector<Vector6> fits;
  for (std::size_t body = 0; body < sums.size(); ++body) {
    Matrix6 free = Matrix6::Zero();
    for (std::size_t i = 0; i < motions[body].size(); ++i) {
      free.col(i) = Vector6(motions[body][i].data());
    }
    // The small diagonal covers the unused columns, and a spin that the centres do not show.
    const Matrix6 normal = free.transpose() * sums[body].leftCols<6>() * free +
                           1e-12 * sums[body](0, 0) * Matrix6::Identity();
    fits.emplace_back(free * normal.ldlt().solve(free.transpose() * sums[body].col(6)));
  }
  visit_values(
      [&](std::uint32_t body, const Vector6& row, float& value) { value -= row.dot(fits[body]); });
  return u;
}

}  // namespace voxphys::physics::bone
