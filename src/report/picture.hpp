// Pictures in memory, and their bytes as PNG files.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace voxphys {

using Rgb = std::array<std::uint8_t, 3>;

constexpr Rgb kWhite{255, 255, 255};
constexpr Rgb kInk{33, 37, 43};
constexpr Rgb kBlue{43, 98, 168};
constexpr Rgb kRed{190, 45, 45};

/// The colour at `share` of the way from one colour to the other.
inline Rgb mixed(const Rgb& from, const Rgb& to, double share) {
  const auto channel = [&](int i) {
    return static_cast<std::uint8_t>(from[i] + static_cast<int>(share * (to[i] - from[i])));
  };
  return {channel(0), channel(1), channel(2)};
}

/// Rows run from the top down. A new picture is white.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<Rgb> pixels = std::vector<Rgb>(std::size_t{1} * width * height, kWhite);

  Rgb& at(int x, int y) { return pixels[std::size_t{1} * y * width + x]; }
};

std::string encode_png(const Picture& picture);

/// Encodes pixels that are indices into a palette of at most 256 colours.
std::string encode_png(int width, std::span<const std::uint8_t> pixels,
                       std::span<const Rgb> palette);

}  // namespace voxphys
