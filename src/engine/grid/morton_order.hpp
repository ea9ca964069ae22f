// Numbers for the voxels of a mask, or for their corners, as other programs' meshes need them.
#pragma once

#include <functional>

#include "image/mask.hpp"

namespace voxphys {

/// Counts along the Morton curve, from 0. Each block of 4 x 4 x 4 places has a word, whose bits run
/// in that order, and the number of its first place.
class MortonOrder {
 public:
  enum Places { kVoxels, kCorners };

  MortonOrder(const Mask& mask, Places places);

  std::int64_t size() const { return size_; }
  /// The number of a position that has one.
  std::int64_t operator[](const Index3& position) const;
  /// Calls `visit(number, position)` for the numbers from `begin` up to `end`, in order.
  void visit(std::int64_t begin, std::int64_t end,
             const std::function<void(std::int64_t, const Index3&)>& visit) const;

 private:
  struct Block {
    std::uint64_t bits;
    std::int64_t first;
  };

  std::int64_t block_of(const Index3& position) const;
  Index3 corner_of(std::int64_t block) const;

  Index3 shape_{};
  Array<Block> blocks_;
  /// The blocks that are not empty, in order.
  std::vector<std::int64_t> filled_;
  std::int64_t size_ = 0;
};

}  // namespace voxphys
