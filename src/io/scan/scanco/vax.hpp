// The floating-point formats of VMS, in which Scanco's scanners write. Each has the fields of its
// IEEE counterpart in 16-bit words of reverse order, and a quarter of its value.
#pragma once

#include <bit>
#include <cstdint>

namespace voxphys {

inline float from_vax_f(std::uint32_t stored) {
  const std::uint32_t bits = std::rotl(stored, 16);
  return (bits & 0x7f800000U) == 0 ? 0 : std::bit_cast<float>(bits) / 4;
}

inline std::uint32_t to_vax_f(float value) {
  return std::rotl(std::bit_cast<std::uint32_t>(4 * value), 16);
}

inline double from_vax_g(std::uint64_t stored) {
  std::uint64_t bits = 0;
  for (int word = 0; word < 4; ++word) bits = bits << 16 | (stored >> 16 * word & 0xffff);
  return (bits >> 52 & 0x7ff) == 0 ? 0 : std::bit_cast<double>(bits) / 4;
}

}  // namespace voxphys
