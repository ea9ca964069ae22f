#include "bone/elastic/load_history.hpp"

#include <Eigen/Cholesky>

#include "engine/grid/transport.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr double kClippedAbove = 0.95;

/// Minimises w'Gw - 2 w'b over w >= 0. There are few cases, so it tries each set of active ones.
Eigen::VectorXd non_negative_fit(const Eigen::MatrixXd& gram, const Eigen::VectorXd& right) {
  Eigen::VectorXd best = Eigen::VectorXd::Zero(right.size());
  for (unsigned set = 1; set < 1U << right.size(); ++set) {
    std::vector<int> active;
    for (int i = 0; i < right.size(); ++i) {
      if ((set >> i & 1) != 0) active.push_back(i);
    }
    const Eigen::VectorXd solved =
        Eigen::MatrixXd(gram(active, active)).ldlt().solve(Eigen::VectorXd(right(active)));
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(right.size());
    weights(active) = solved;
    if (weights.minCoeff() >= 0 && weights.dot(right) > best.dot(right)) best = weights;
  }
  return best;
}

}  // namespace

std::vector<double> fit_load_history(std::vector<Array<float>>& densities, double target,
                                     Communicator& ranks) {
  const auto cases = std::ssize(densities);
  const double count = ranks.reduced(1.0 * densities.front().size());
  for (Array<float>& density : densities) {
    const float limit = select_value(density, kClippedAbove * (count - 1), ranks);
    parallel_each(std::ssize(density),
                  [&](auto cell) { density[cell] = std::min(density[cell], limit); });
  }
  // The normal equations, with the right side as a last column.
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(cases, cases + 1);
  parallel_for(sums.size(), [&](std::int64_t entry) {
    const std::int64_t row = entry % cases;
    const std::int64_t column = entry / cases;
    double sum = 0;
    for (std::size_t cell = 0; cell < densities[row].size(); ++cell) {
      sum += densities[row][cell] * (column < cases ? densities[column][cell] : target);
    }
    sums(row, column) = sum;
  });
  ranks.reduce({sums.data(), static_cast<std::size_t>(sums.size())}, Reduction::kSum);
  const Eigen::VectorXd weights = non_negative_fit(sums.leftCols(cases), sums.col(cases));
  return {weights.begin(), weights.end()};
}

}  // namespace voxphys::physics::bone
