// The landmarks of one level, as a map, as a list and as a quadtree.
#pragma once

#include "codec/plane.hpp"

namespace voxphys::physics::codec {

/// The quadtree's nodes have sides of 4, 8, 16 and 32 pixels.
constexpr int kTreeDepth = 4;
constexpr int kLeafBits = 2;

/// A number for each node of one size, with a border of zeros.
class NodeMap {
 public:
  NodeMap() = default;
  NodeMap(int columns, int rows)
      : columns_(columns), rows_(rows), numbers_(std::size_t{1} * (columns + 2) * (rows + 2)) {}

  int columns() const { return columns_; }
  int rows() const { return rows_; }
  std::uint16_t& at(int x, int y) { return numbers_[(y + 1) * (columns_ + 2) + x + 1]; }
  int at(int x, int y) const { return numbers_[(y + 1) * (columns_ + 2) + x + 1]; }
  void clear() { std::ranges::fill(numbers_, 0); }

 private:
  int columns_ = 0;
  int rows_ = 0;
  std::vector<std::uint16_t> numbers_;
};

using Tree = std::array<NodeMap, kTreeDepth>;

class Landmarks {
 public:
  Landmarks(int width, int height);

  /// 0 where there is no landmark.
  const Plane& values() const { return values_; }
  /// The landmarks in each node, from the leaves up.
  const Tree& counts() const { return counts_; }
  /// The number of landmarks at the last index().
  std::size_t count() const { return list_.size(); }
  Sources sources(int step) const { return {list_.data(), row_starts_.data(), step, {}}; }

  /// Threads may set pixels that lie in different rows of the largest nodes.
  void set(int x, int y, int value) {
    int& place = values_.row(y)[x];
    const int change = static_cast<int>(value != 0) - static_cast<int>(place != 0);
    place = value;
    for (int size = 0; size < kTreeDepth; ++size) {
      counts_[size].at(x >> (kLeafBits + size), y >> (kLeafBits + size)) += change;
    }
  }

  /// Brings the list up to date.
  void index();
  /// Removes the landmarks of the list.
  void clear();
  /// Multiplies the values of the list, and keeps each between 1 and `largest` in size.
  void scale(double factor, int largest);

 private:
  Plane values_;
  Tree counts_;
  std::vector<Landmark> list_;
  std::vector<int> row_starts_;
};

}  // namespace voxphys::physics::codec
