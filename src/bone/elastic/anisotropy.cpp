#include "bone/elastic/anisotropy.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <numbers>

namespace voxphys::physics::bone {
namespace {

// In Mandel's notation shear carries a factor of root two, so that rotations keep norms.
using Mandel = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Eigen::Matrix3d;
using Eigen::Vector3d;

/// A strain that meets less than this share of the greatest stiffness meets none.
constexpr double kNoStiffness = 1e-6;

double weight(int index) {
  return index < 3 ? 1 : std::numbers::sqrt2;
}

Mandel to_mandel(const Stiffness& stiffness) {
  return Mandel::NullaryExpr([&](int i, int j) { return weight(i) * weight(j) * stiffness[i][j]; });
}

/// The symmetric part of a times b transposed.
Vector6 dyad(const Vector3d& a, const Vector3d& b) {
  Vector6 product;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    product[i] = a[i] * b[i];
    product[3 + i] = (a[j] * b[k] + a[k] * b[j]) / std::numbers::sqrt2;
  }
  return product;
}

/// The columns of `axes` are the new axes.
Mandel rotated(const Mandel& tensor, const Matrix3d& axes) {
  Mandel basis;
  for (int i = 0; i < 3; ++i) {
    basis.col(i) = dyad(axes.col(i), axes.col(i));
    basis.col(3 + i) = std::numbers::sqrt2 * dyad(axes.col((i + 1) % 3), axes.col((i + 2) % 3));
  }
  return basis.transpose() * tensor * basis;
}

Mandel orthotropic_part(const Mandel& tensor) {
  return Mandel::NullaryExpr(
      [&](int i, int j) { return i == j || (i < 3 && j < 3) ? tensor(i, j) : 0; });
}

double misfit(const Mandel& tensor, const Matrix3d& axes) {
  const Mandel turned = rotated(tensor, axes);
  return (turned - orthotropic_part(turned)).norm() / tensor.norm();
}

Matrix3d turn(int axis, double angle) {
  return Eigen::AngleAxisd(angle, Vector3d::Unit(axis)).toRotationMatrix();
}

/// A compass search, which takes only steps that gain more than rounding does.
Matrix3d descend(const Mandel& tensor, Matrix3d axes) {
  double least = misfit(tensor, axes);
  double step = 0.2;
  for (int round = 0; round < 400 && step > 1e-7; ++round) {
    bool moved = false;
    for (int trial = 0; trial < 6; ++trial) {
      const Matrix3d other = axes * turn(trial / 2, trial % 2 == 0 ? step : -step);
      if (const double found = misfit(tensor, other); found < least - 1e-12) {
        least = found;
        axes = other;
        moved = true;
      }
    }
    if (!moved) step /= 2;
  }
  return axes;
}

/// Orders and signs the same three lines so that they lie nearest to x, y and z.
Matrix3d nearest_order(const Matrix3d& axes) {
  Matrix3d best = axes;
  std::array order{0, 1, 2};
  do {
    Matrix3d other = axes(Eigen::all, order);
    for (int i = 0; i < 2; ++i) other.col(i) *= other(i, i) < 0 ? -1 : 1;
    other.col(2) = other.col(0).cross(other.col(1));
    if (other.trace() > best.trace()) best = other;
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

std::optional<EngineeringConstants> constants_of(const Mandel& orthotropic) {
  const Eigen::LDLT<Mandel> factors(orthotropic);
  if (factors.vectorD().minCoeff() <= kNoStiffness * orthotropic.norm()) return {};
  const Mandel compliance = factors.solve(Mandel::Identity());
  EngineeringConstants constants{};
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    constants.moduli[i] = 1 / compliance(i, i);
    constants.shear_moduli[i] = 0.5 / compliance(3 + i, 3 + i);
    constants.poisson_ratios[i] = -compliance(j, (i + 2) % 3) / compliance(j, j);
  }
  return constants;
}

}  // namespace

Orthotropy best_orthotropy(const Stiffness& stiffness) {
  const Mandel tensor = to_mandel(stiffness);
  // The misfit repeats every quarter turn. The scan's own axes come first, and win near ties.
  Matrix3d best = Matrix3d::Identity();
  for (int start = 0; start < 27; ++start) {
    Matrix3d axes = Matrix3d::Identity();
    for (int axis = 0, rest = start; axis < 3; ++axis, rest /= 3) {
      axes *= turn(axis, rest % 3 * std::numbers::pi / 6);
    }
    axes = descend(tensor, axes);
    if (misfit(tensor, axes) < misfit(tensor, best) - 1e-6) best = axes;
  }
  best = nearest_order(best);
  const Mandel turned = rotated(tensor, best);
  Orthotropy found{{}, {}, misfit(tensor, best), constants_of(orthotropic_part(turned))};
  for (int i = 0; i < 3; ++i) found.axes[i] = {best(0, i), best(1, i), best(2, i)};
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < 6; ++j) found.stiffness[i][j] = turned(i, j) / (weight(i) * weight(j));
  }
  return found;
}

DirectionalModulus::DirectionalModulus(const Stiffness& stiffness) {
  const Mandel tensor = to_mandel(stiffness);
  const Mandel raised = tensor + kNoStiffness * tensor.norm() * Mandel::Identity();
  Eigen::Map<Mandel>(compliance_.data()) = raised.ldlt().solve(Mandel::Identity());
}

double DirectionalModulus::operator()(const Vector3& direction) const {
  const Vector6 stress = dyad(Vector3d(direction.data()), Vector3d(direction.data()));
  return 1 / stress.dot(Mandel(compliance_.data()) * stress);
}

}  // namespace voxphys::physics::bone
