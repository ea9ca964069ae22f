#include "potential/density/multipole.hpp"

#include <cmath>
#include <numbers>

#include "core/threads.hpp"

namespace voxphys::physics::potential {
namespace {

constexpr int kNodes = Multipole::kNodes;
using Row = std::array<double, kNodes>;

/// Lagrange's polynomial of each node, at each of an axis's points.
std::vector<Row> shares_of(const Row& nodes, std::int64_t points, double spacing) {
  std::vector<Row> shares(points);
  for (std::int64_t i = 0; i < points; ++i) {
    for (int a = 0; a < kNodes; ++a) {
      shares[i][a] = 1;
      for (int b = 0; b < kNodes; ++b) {
        if (b != a) shares[i][a] *= (i * spacing - nodes[b]) / (nodes[a] - nodes[b]);
      }
    }
  }
  return shares;
}

}  // namespace

Multipole::Multipole(const PointGrid& grid, std::span<const double> density) {
  const Index3& shape = grid.shape;
  std::array<std::vector<Row>, 3> shares;
  for (int axis = 0; axis < 3; ++axis) {
    for (int a = 0; a < kNodes; ++a) {
      const double at = (1 + std::cos(std::numbers::pi * (a + 0.5) / kNodes)) / 2;
      nodes_[axis][a] = (at * shape[axis] - 0.5) * grid.spacing[axis];
    }
    shares[axis] = shares_of(nodes_[axis], shape[axis], grid.spacing[axis]);
  }
  std::vector<std::array<Row, kNodes>> planes(shape[2]);
  parallel_for(shape[2], [&](std::int64_t z) {
    for (std::int64_t y = 0; y < shape[1]; ++y) {
      const double* values = &density[(z * shape[1] + y) * shape[0]];
      Row row{};
      for (std::int64_t x = 0; x < shape[0]; ++x) {
#pragma GCC unroll 6
        for (int a = 0; a < kNodes; ++a) row[a] += values[x] * shares[0][x][a];
      }
      for (int b = 0; b < kNodes; ++b) {
        for (int a = 0; a < kNodes; ++a) planes[z][b][a] += shares[1][y][b] * row[a];
      }
    }
  });
  for (std::int64_t z = 0; z < shape[2]; ++z) {
    for (std::size_t i = 0; i < charges_.size(); ++i) {
      charges_[i] += grid.cell_volume() * shares[2][z][i / kNodes / kNodes] *
                     planes[z][i / kNodes % kNodes][i % kNodes];
    }
  }
}

double Multipole::potential(const Vector3& position) const {
  std::array<Row, 3> squares{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int a = 0; a < kNodes; ++a)
      squares[axis][a] = std::pow(position[axis] - nodes_[axis][a], 2);
  }
  double sum = 0;
  for (int row = 0; row < kNodes * kNodes; ++row) {
    const double across = squares[1][row % kNodes] + squares[2][row / kNodes];
#pragma omp simd reduction(+ : sum)
    for (int a = 0; a < kNodes; ++a) {
      sum += charges_[row * kNodes + a] / std::sqrt(across + squares[0][a]);
    }
  }
  return sum;
}

}  // namespace voxphys::physics::potential
