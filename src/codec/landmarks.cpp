#include "codec/landmarks.hpp"

#include <cmath>

namespace voxphys::physics::codec {

Landmarks::Landmarks(int width, int height) : values_(width, height), row_starts_(height + 1) {
  for (int size = 0; size < kTreeDepth; ++size) {
    const int side = 1 << (kLeafBits + size);
    counts_[size] = NodeMap((width + side - 1) / side, (height + side - 1) / side);
  }
}

void Landmarks::index() {
  list_.clear();
  std::vector<int> leaves;
  for (int y = 0; y < values_.height(); ++y) {
    if (y % 4 == 0) {
      leaves.clear();
      for (int x = 0; x < counts_[0].columns(); ++x) {
        if (counts_[0].at(x, y / 4) != 0) leaves.push_back(4 * x);
      }
    }
    const int* const values = values_.row(y);
    std::size_t count = list_.size();
    list_.resize(count + 4 * leaves.size());
    for (const int first : leaves) {
      for (int x = first; x < first + 4; ++x) {
        list_[count] = {x, values[x]};
        count += values[x] != 0 ? 1 : 0;
      }
    }
    list_.resize(count);
    row_starts_[y + 1] = static_cast<int>(count);
  }
}

void Landmarks::clear() {
  for (int y = 0; y < values_.height(); ++y) {
    for (int i = row_starts_[y]; i < row_starts_[y + 1]; ++i) values_.row(y)[list_[i].x] = 0;
  }
  for (NodeMap& map : counts_) map.clear();
  list_.clear();
  std::ranges::fill(row_starts_, 0);
}

void Landmarks::scale(double factor, int largest) {
  for (int y = 0; y < values_.height(); ++y) {
    for (int i = row_starts_[y]; i < row_starts_[y + 1]; ++i) {
      Landmark& mark = list_[i];
      const double size = std::clamp<double>(std::round(std::abs(mark.value) * factor), 1, largest);
      mark.value = static_cast<int>(std::copysign(size, mark.value));
      values_.row(y)[mark.x] = mark.value;
    }
  }
}

}  // namespace voxphys::physics::codec
