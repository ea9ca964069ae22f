#include "flow/lattice/cell_numbers.hpp"

#include <numeric>

#include "core/threads.hpp"

namespace voxphys::physics::flow {

CellNumbers::CellNumbers(const Mask& mask)
    : mask_(mask), row_starts_(mask.shape()[1] * mask.shape()[2] + 1) {
  row_starts_[0] = 0;
  parallel_each(std::ssize(row_starts_) - 1, [&](std::int64_t row) {
    std::int64_t cells = 0;
    for (const std::uint64_t word : std::span(mask.row(row, 0), mask.row_words())) {
      if (word != 0) cells += std::popcount(word);
    }
    row_starts_[row + 1] = cells;
  });
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
}

std::int64_t CellNumbers::number(const Index3& voxel) const {
  if (!mask_.has(voxel)) return -1;
  const auto [x, y, z] = voxel;
  const std::uint64_t* words = mask_.row(y, z);
  std::int64_t before = std::popcount(words[x / 64] & ((std::uint64_t{1} << x % 64) - 1));
  for (const std::uint64_t word : std::span(words, x / 64)) before += std::popcount(word);
  return row_start(y, z) + before;
}

Index3 CellNumbers::voxel(std::int64_t number) const {
  const std::int64_t row = std::ranges::upper_bound(row_starts_, number) - row_starts_.begin() - 1;
  const std::uint64_t* words = mask_.row(row, 0);
  std::int64_t left = number - row_starts_[row];
  std::int64_t word = 0;
  while (left >= std::popcount(words[word])) left -= std::popcount(words[word++]);
  std::uint64_t bits = words[word];
  for (; left > 0; --left) bits &= bits - 1;
  return {64 * word + std::countr_zero(bits), row % mask_.shape()[1], row / mask_.shape()[1]};
}

}  // namespace voxphys::physics::flow
