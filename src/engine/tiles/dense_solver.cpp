#include "engine/tiles/dense_solver.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "engine/tiles/cell_rows.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

using Eigen::MatrixXd;

/// Modes whose eigenvalue against the diagonal lies far below this are taken for free motion.
constexpr double kMinStiffness = 1e-6;
/// The same in double precision, which can tell a stiff part in a very soft bed from a free one.
constexpr double kMinDoubleStiffness = 1e-11;
/// The same for one value at a node, where a weak film alone may hold a body.
constexpr double kMinConductance = 1e-12;

/// Assembles in double precision, or rounding would give free motion a stiffness. `diagonal` gets
/// what the cells' own diagonals add up to, which is positive even if a periodic cell's corners
/// coincide.
MatrixXd assemble(const Level& level, const CellMatrix& cell, Eigen::VectorXd& diagonal) {
  const Eigen::Index width = cell.width;
  const Eigen::Map<const MatrixXd> entries(cell.entries.data(), 8 * width, 8 * width);
  MatrixXd matrix = MatrixXd::Zero(diagonal.size(), diagonal.size());
  visit_cell_rows(level, width, [&](const auto& rows, double scale) {
    for (int a = 0; a < 8; ++a) {
      diagonal.segment(rows[a], width) += scale * entries.diagonal().head(width);
      for (int b = 0; b < 8; ++b) {
        matrix.block(rows[a], rows[b], width, width) +=
            scale * entries.block(width * a, width * b, width, width);
      }
    }
  });
  return matrix;
}

/// With G = (A + s I)^-1 on a unit diagonal, G - s G G has the eigenvalues a / (a + s)^2: close to
/// 1 / a for real modes, and 0 for free motion.
MatrixXd filtered_inverse(const MatrixXd& entries, const Eigen::VectorXd& diagonal, double shift) {
  const Eigen::VectorXd scaling = diagonal.cwiseSqrt().cwiseInverse();
  MatrixXd shifted = scaling.asDiagonal() * entries * scaling.asDiagonal();
  shifted.diagonal().array() += shift;
  const Eigen::LLT<MatrixXd> factors(shifted);
  if (factors.info() != Eigen::Success) {
    throw ConvergenceError("the solver broke down: its coarsest matrix is not positive definite");
  }
  const MatrixXd inverse = factors.solve(MatrixXd::Identity(entries.rows(), entries.cols()));
  MatrixXd filtered = inverse;
  filtered.selfadjointView<Eigen::Lower>().rankUpdate(inverse, -shift);
  return scaling.asDiagonal() * MatrixXd(filtered.selfadjointView<Eigen::Lower>()) *
         scaling.asDiagonal();
}

}  // namespace

DenseSolver::DenseSolver(Engine& engine, const Level& level, const CellMatrix& cell,
                         const Vector& fixed, const Vector& shift)
    : engine_(engine), nodes_(level.node_count()) {
  const std::size_t size = cell.width * std::size_t{nodes_};
  const Array<double> flags = engine.read(fixed, 0, size);
  std::vector<std::size_t> unknowns;
  for (std::size_t i = 0; i < size; ++i) {
    if (flags[i] == 0) unknowns.push_back(i);
  }
  MatrixXd padded = MatrixXd::Zero(size, size);
  if (!unknowns.empty()) {
    Eigen::VectorXd diagonal = Eigen::VectorXd::Zero(size);
    MatrixXd matrix = assemble(level, cell, diagonal);
    if (shift.handle) {
      const Array<double> values = engine.read(shift, 0, size);
      const Eigen::Map<const Eigen::VectorXd> added(values.data(), diagonal.size());
      matrix.diagonal() += added;
      diagonal += added;
    }
    const double min_stiffness =
        engine.precision() == Precision::kSingle ? kMinStiffness : kMinDoubleStiffness;
    padded(unknowns, unknowns) =
        filtered_inverse(matrix(unknowns, unknowns), diagonal(unknowns),
                         cell.width == 1 ? kMinConductance : min_stiffness);
  }
  inverse_ = engine.upload({padded.data(), size * size});
}

void DenseSolver::solve(const Vector& b, const Vector& x) const {
  engine_.run("multiply_dense", nodes_, 0, engine_.arguments(nodes_, inverse_, b, x));
}

void invert_semidefinite(std::span<double> entries, std::ptrdiff_t size) {
  Eigen::Map<MatrixXd> matrix(entries.data(), size, size);
  // With P A P' = L D L', the inverse is P' L'^-1 D^-1 L^-1 P.
  const Eigen::LDLT<MatrixXd> factors(matrix);
  MatrixXd inverse = factors.transpositionsP() * MatrixXd::Identity(size, size);
  factors.matrixL().solveInPlace(inverse);
  for (Eigen::Index i = 0; i < size; ++i) {
    const double pivot = factors.vectorD()[i];
    inverse.row(i) *= pivot > 0 ? 1 / pivot : 0;
  }
  factors.matrixU().solveInPlace(inverse);
  matrix = factors.transpositionsP().transpose() * inverse;
}

double largest_eigenvalue(std::span<const double> entries, int size) {
  const MatrixXd matrix = Eigen::Map<const MatrixXd>(entries.data(), size, size);
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(matrix, Eigen::EigenvaluesOnly)
      .eigenvalues()
      .maxCoeff();
}

}  // namespace voxphys
