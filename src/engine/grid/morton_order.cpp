#include "engine/grid/morton_order.hpp"

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "engine/grid/morton.hpp"

namespace voxphys {
namespace {

std::uint64_t bit_of(const Index3& position) {
  const auto spread = [&](int axis) {
    return ((position[axis] & 1) | (position[axis] & 2) << 2) << axis;
  };
  return std::uint64_t{1} << (spread(0) | spread(1) | spread(2));
}

}  // namespace

MortonOrder::MortonOrder(const Mask& mask, Places places) {
  for (int axis = 0; axis < 3; ++axis) shape_[axis] = mask.shape()[axis] / 4 + 1;
  const std::int64_t count = shape_[0] * shape_[1] * shape_[2];
  require_memory(1.0 * sizeof(Block) * count, "Numbering the mesh", "Crop the model.");
  blocks_.assign(count, Block{});
  const std::int64_t reach = places == kCorners ? 1 : 0;
  parallel_for(shape_[2], [&](std::int64_t layer) {
    for (std::int64_t z = 4 * layer; z < 4 * layer + 4; ++z) {
      const auto mark = [&](std::int64_t x, std::int64_t y) {
        for (std::int64_t c = 0; c <= 3 * reach; ++c) {
          const Index3 position{x + c % 2, y + c / 2, z};
          blocks_[block_of(position)].bits |= bit_of(position);
        }
      };
      for (std::int64_t slice = z - reach; slice <= z; ++slice) {
        if (slice >= 0 && slice < mask.shape()[2]) mask.for_each_in_slice(slice, mark);
      }
    }
  });
  std::vector<std::pair<std::uint64_t, std::int64_t>> keyed;
  for (std::int64_t block = 0; block < count; ++block) {
    if (blocks_[block].bits != 0) keyed.emplace_back(morton_key(corner_of(block)), block);
  }
  std::ranges::sort(keyed);
  for (const auto& [key, block] : keyed) {
    filled_.push_back(block);
    blocks_[block].first = size_;
    size_ += std::popcount(blocks_[block].bits);
  }
}

std::int64_t MortonOrder::block_of(const Index3& position) const {
  return ((position[2] >> 2) * shape_[1] + (position[1] >> 2)) * shape_[0] + (position[0] >> 2);
}

Index3 MortonOrder::corner_of(std::int64_t block) const {
  const std::int64_t row = block / shape_[0];
  return {4 * (block % shape_[0]), 4 * (row % shape_[1]), 4 * (row / shape_[1])};
}

std::int64_t MortonOrder::operator[](const Index3& position) const {
  const Block& block = blocks_[block_of(position)];
  return block.first + std::popcount(block.bits & (bit_of(position) - 1));
}

void MortonOrder::visit(std::int64_t begin, std::int64_t end,
                        const std::function<void(std::int64_t, const Index3&)>& visit) const {
  if (begin >= end) return;
  const auto first_of = [&](std::int64_t block) { return blocks_[block].first; };
  auto block = std::ranges::upper_bound(filled_, begin, {}, first_of) - 1;
  for (std::int64_t number = first_of(*block); number < end; ++block) {
    const Index3 corner = corner_of(*block);
    for (std::uint64_t left = blocks_[*block].bits; left != 0 && number < end; left &= left - 1) {
      const int bit = std::countr_zero(left);
      const auto along = [&](int axis) {
        return corner[axis] + (bit >> axis & 1) + (bit >> (axis + 2) & 2);
      };
      if (number >= begin) visit(number, {along(0), along(1), along(2)});
      ++number;
    }
  }
}

}  // namespace voxphys
