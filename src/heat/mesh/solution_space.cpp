#include "heat/mesh/solution_space.hpp"

#include <cmath>

namespace voxphys::physics::heat::fem {

SolutionSpace::SolutionSpace(const SlicedMatrix& matrix, Engine& kernels)
    : matrix_(matrix),
      kernels_(kernels),
      rows_(matrix.row_count()),
      basis_(kernels.allocate_reals(std::size_t{kCapacity} * rows_)),
      projection_(kernels.allocate_reals(rows_)),
      product_(kernels.allocate_reals(rows_)),
      sums_(kernels.allocate_reals(std::size_t{kCapacity} * kernels.groups_for(rows_))),
      weights_(kernels.allocate_reals(kCapacity)) {}

std::vector<double> SolutionSpace::dots(std::uint32_t count, const Buffer& x) {
  std::vector<double> totals(count);
  if (count == 0) return totals;
  kernels_.run_each("basis_dots", rows_, count, basis_, x, sums_);
  const Array<double> parts =
      kernels_.read(sums_, 0, std::size_t{count} * kernels_.groups_for(rows_));
  for (std::size_t i = 0; i < parts.size(); ++i) totals[i % count] += parts[i];
  return totals;
}

void SolutionSpace::combine(std::span<const double> weights, double keep, const Buffer& x,
                            const Buffer& y, std::uint32_t slot) {
  if (!weights.empty()) kernels_.write(weights_, 0, weights);
  kernels_.run_each("basis_sum", rows_, static_cast<std::uint32_t>(weights.size()), basis_,
                    weights_, keep, x, slot, y);
}

const Buffer& SolutionSpace::project(const Buffer& r) {
  combine(dots(size_, r), 0, r, projection_);
  if (size_ > 0) matrix_.update({-1, r}, projection_, r);
  return projection_;
}

void SolutionSpace::add(const Buffer& x) {
  matrix_.multiply(x, product_);
  combine({}, 1, x, basis_, size_);
  std::vector<double> weights = dots(size_ + 1, product_);
  const double whole = weights.back();
  weights.pop_back();
  double energy = whole;
  for (const double weight : weights) energy -= weight * weight;
  // Less than this is mostly rounding error.
  if (!(energy > 1e-6 * whole)) return;
  for (double& weight : weights) weight /= -std::sqrt(energy);
  combine(weights, 1 / std::sqrt(energy), x, basis_, size_++);
}

void SolutionSpace::complete(const Buffer& x, bool learn) {
  const bool starts_over = learn && size_ == kCapacity;
  if (learn && !starts_over) add(x);
  kernels_.run_each("blend", rows_, 1.0, x, 1.0, projection_, x);
  if (!starts_over) return;
  clear();
  add(x);
}

}  // namespace voxphys::physics::heat::fem
