#include "engine/sparse/sliced_operator.hpp"

namespace voxphys {

SlicedOperator::SlicedOperator(SlicedMatrix matrix, Communicator& alone)
    : Operator(matrix.engine(), alone, matrix.row_count(), 1),
      matrix_(std::move(matrix)),
      az_(new_vector()),
      ap_(new_vector()) {
  sums_.count = engine().groups_for(nodes());
  sums_.buffer = engine().allocate_reals(3 * std::size_t{sums_.count});
}

void SlicedOperator::subtract_product(const Scalar& factor, const Vector& x, const Vector& y) {
  matrix_.multiply(x, az_);
  engine().run_each("subtract_scaled", nodes(), factor.buffer, factor.index, az_, y);
}

PartialSums SlicedOperator::dots(const Vector& z, const Vector& p, const Vector& r) {
  matrix_.multiply(z, az_);
  engine().run_each("three_dots", nodes(), z, az_, p, r, sums_.buffer);
  return sums_;
}

void SlicedOperator::subtract_step(const Buffer& scalars, const Vector& /*p*/, const Vector& r) {
  engine().run_each("subtract_kept", nodes(), scalars, az_, ap_, r);
}

}  // namespace voxphys
