// Numbers the set voxels of a mask, x fastest.
#pragma once

#include "image/mask.hpp"

namespace voxphys::physics::flow {

class CellNumbers {
 public:
  /// The mask must outlive this object.
  explicit CellNumbers(const Mask& mask);

  std::int64_t count() const { return row_starts_.back(); }
  /// The number of the first cell of a row, or of the next one after it.
  std::int64_t row_start(std::int64_t y, std::int64_t z) const {
    return row_starts_[z * mask_.shape()[1] + y];
  }
  /// -1 for a voxel that is not set, or lies outside the box.
  std::int64_t number(const Index3& voxel) const;
  Index3 voxel(std::int64_t number) const;

 private:
  const Mask& mask_;
  Array<std::int64_t> row_starts_;
};

}  // namespace voxphys::physics::flow
