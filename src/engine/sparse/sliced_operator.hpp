#pragma once

#include "engine/krylov/operator.hpp"
#include "engine/sparse/sliced_matrix.hpp"

namespace voxphys {

/// A stored symmetric matrix on one rank, for conjugate gradients. It keeps Az and Ap, so that a
/// step takes one product.
class SlicedOperator final : public Operator {
 public:
  /// `alone` is a single rank.
  SlicedOperator(SlicedMatrix matrix, Communicator& alone);

  void subtract_product(const Scalar& factor, const Vector& x, const Vector& y) override;
  PartialSums dots(const Vector& z, const Vector& p, const Vector& r) override;
  void subtract_step(const Buffer& scalars, const Vector& p, const Vector& r) override;

 private:
  SlicedMatrix matrix_;
  Vector az_, ap_;
  PartialSums sums_;
};

}  // namespace voxphys
