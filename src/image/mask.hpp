// One bit for each voxel of a box.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "voxphys/array.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Each row along x starts a new 64-bit word, with x = 0 in its lowest bit. Bits past the end of
/// a row are zero.
class Mask {
 public:
  Mask() = default;
  /// All clear. Throws a ResourceError if the bits do not fit in memory.
  explicit Mask(const Index3& shape);

  const Index3& shape() const { return shape_; }
  std::int64_t row_words() const { return (shape_[0] + 63) / 64; }

  std::uint64_t* row(std::int64_t y, std::int64_t z) {
    return words_.data() + (z * shape_[1] + y) * row_words();
  }
  const std::uint64_t* row(std::int64_t y, std::int64_t z) const {
    return words_.data() + (z * shape_[1] + y) * row_words();
  }

  bool test(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return ((row(y, z)[x / 64] >> (x % 64)) & 1) != 0;
  }
  /// Whatever lies outside the box reads as clear.
  bool has(const Index3& voxel) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (voxel[axis] < 0 || voxel[axis] >= shape_[axis]) return false;
    }
    return test(voxel[0], voxel[1], voxel[2]);
  }
  /// The set voxels among the 8 that have this corner.
  int count_around(const Index3& node) const {
    int count = 0;
    for (int c = 0; c < 8; ++c) {
      count += has({node[0] - (c & 1), node[1] - (c >> 1 & 1), node[2] - (c >> 2)}) ? 1 : 0;
    }
    return count;
  }
  void set(std::int64_t x, std::int64_t y, std::int64_t z) {
    row(y, z)[x / 64] |= std::uint64_t{1} << (x % 64);
  }

  /// Sets the bits of a row from `begin` up to `end`.
  void set_run(std::int64_t begin, std::int64_t end, std::int64_t y, std::int64_t z) {
    while (begin < end) {
      const std::int64_t count = std::min(end - begin, 64 - begin % 64);
      row(y, z)[begin / 64] |= ~std::uint64_t{0} >> (64 - count) << (begin % 64);
      begin += count;
    }
  }

  /// `count` (below 64) bits of a row from `x` on. Whatever lies past the box reads as clear.
  std::uint64_t bits(std::int64_t x, int count, std::int64_t y, std::int64_t z) const {
    if (x >= shape_[0] || y >= shape_[1] || z >= shape_[2]) return 0;
    const std::uint64_t* word = row(y, z) + x / 64;
    const int shift = static_cast<int>(x % 64);
    std::uint64_t found = word[0] >> shift;
    if (shift + count > 64 && x / 64 + 1 < row_words()) found |= word[1] << (64 - shift);
    return found & ((std::uint64_t{1} << count) - 1);
  }

  /// The number of set bits.
  std::int64_t count() const;
  std::int64_t count_in_slice(std::int64_t z) const;

  /// Calls `visit(x, y)` for each set bit of a slice, x fastest.
  template <class Visitor>
  void for_each_in_slice(std::int64_t z, const Visitor& visit) const {
    for (std::int64_t y = 0; y < shape_[1]; ++y) {
      for (std::int64_t word = 0; word < row_words(); ++word) {
        for (std::uint64_t left = row(y, z)[word]; left != 0; left &= left - 1) {
          visit(64 * word + std::countr_zero(left), y);
        }
      }
    }
  }

 private:
  Index3 shape_{};
  Array<std::uint64_t> words_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
