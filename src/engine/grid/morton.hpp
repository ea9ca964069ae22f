// Positions as interleaved bits, with x lowest. Shifting a key right by 3 gives the parent's.
#pragma once

#include "voxphys/volume.hpp"

namespace voxphys {

constexpr std::uint64_t kMortonBitsOfX = 0x1249249249249249;

/// Coordinates lie below 2^21.
inline std::uint64_t morton_key(const Index3& position) {
  const auto spread = [](std::uint64_t bits) {
    bits = (bits | bits << 32) & 0x001f00000000ffff;
    bits = (bits | bits << 16) & 0x001f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & kMortonBitsOfX;
  };
  return spread(position[0]) | spread(position[1]) << 1 | spread(position[2]) << 2;
}

}  // namespace voxphys
