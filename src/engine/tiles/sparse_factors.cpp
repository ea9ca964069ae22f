#include "engine/tiles/sparse_factors.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/SparseCholesky>
#include <cmath>
#include <memory>

#include "engine/tiles/cell_rows.hpp"

namespace voxphys {
namespace {

using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;
using Factors = Eigen::SimplicialLLT<Sparse>;

/// The factors of a solid cube of so many nodes take some seconds and about 100 MB.
constexpr std::uint32_t kMaxNodes = 5000;
/// A mode whose eigenvalue against the diagonal lies below this cannot be told from free motion.
constexpr double kMinPivot = 1e-14;

/// The inverse root of the diagonal, and zero for the unknowns that are fixed.
VectorXd scaling_of(TileOperator& matrix) {
  const std::vector<double> ones(std::size_t{matrix.width()} * matrix.nodes(), 1);
  const Vector inverse = matrix.new_vector();
  matrix.relax_from_zero(1, matrix.engine().upload(ones), inverse);
  const Array<double> values = matrix.engine().read(inverse, 0, ones.size());
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values)).cwiseSqrt();
}

/// The lower triangle of the scaled matrix, shifted by the minimum stiffness.
Sparse assemble(const TileOperator& matrix, const VectorXd& scaling) {
  const int width = static_cast<int>(matrix.width());
  std::vector<Eigen::Triplet<double>> entries;
  visit_cell_rows(matrix.level(), width, [&](const auto& rows, double scale) {
    const double* entry = matrix.cell().entries.data();
    for (int a = 0; a < 8 * width; ++a) {
      for (int b = 0; b < 8 * width; ++b, ++entry) {
        const Eigen::Index i = rows[a / width] + a % width;
        const Eigen::Index j = rows[b / width] + b % width;
        if (i >= j) entries.emplace_back(i, j, scale * *entry * scaling[i] * scaling[j]);
      }
    }
  });
  for (int i = 0; i < scaling.size(); ++i) entries.emplace_back(i, i, kMinPivot);
  Sparse lower(scaling.size(), scaling.size());
  lower.setFromTriplets(entries.begin(), entries.end());
  return lower;
}

/// Inverse iteration finds the lowest eigenvalue. Free motion stands out at once, and a start that
/// varies irregularly holds some of each such motion.
bool has_free_motion(const Factors& factors, const VectorXd& scaling) {
  VectorXd mode(scaling.size());
  for (int i = 0; i < mode.size(); ++i) mode[i] = scaling[i] > 0 ? std::sin(1.0 * i * i) : 0;
  for (int step = 0; step < 3; ++step) mode = factors.solve(VectorXd(mode / mode.norm()));
  return 1 / mode.norm() < 2 * kMinPivot;
}

}  // namespace

Preconditioner sparse_factors(TileOperator& matrix) {
  const Engine& engine = matrix.engine();
  if (matrix.ranks().size() > 1 || matrix.nodes() > kMaxNodes || matrix.shift().exists ||
      engine.precision() == Precision::kSingle) {
    return {};
  }
  const VectorXd scaling = scaling_of(matrix);
  const auto factors = std::make_shared<Factors>(assemble(matrix, scaling));
  if (factors->info() != Eigen::Success || has_free_motion(*factors, scaling)) return {};
  return [&engine, scaling, factors](const Vector& r, const Vector& z) {
    const Array<double> residual = engine.read(r, 0, scaling.size());
    VectorXd right = Eigen::Map<const VectorXd>(residual.data(), scaling.size());
    right.array() *= scaling.array();
    VectorXd step = factors->solve(right);
    step.array() *= scaling.array();
    engine.write(z, 0, {step.data(), residual.size()});
  };
}

}  // namespace voxphys
