#include "io/scan/slices/pixels.hpp"

#include <algorithm>

namespace voxphys {
namespace {

/// Returns whether all three colours were equal throughout.
bool take_first_sample(std::size_t bytes, int samples, const std::byte* pixels,
                       std::span<std::byte> grey) {
  std::byte differences{};
  for (std::size_t offset = 0; offset < bytes; ++offset) {
    const std::byte* pixel = pixels + offset;
    for (std::size_t at = offset; at < grey.size(); at += bytes, pixel += samples * bytes) {
      grey[at] = pixel[0];
      differences |= (pixel[0] ^ pixel[bytes]) | (pixel[0] ^ pixel[2 * bytes]);
    }
  }
  return differences == std::byte{0};
}

}  // namespace

void grey_row(const Path& path, PixelLayout layout, const std::byte* pixels,
              std::span<std::byte> grey) {
  if (layout.bits < 8) {
    const auto lowest = static_cast<std::byte>((1 << layout.bits) - 1);
    for (std::size_t x = 0, bit = 0; x < grey.size(); ++x, bit += layout.bits) {
      grey[x] = pixels[bit / 8] >> (8 - layout.bits - bit % 8) & lowest;
    }
  } else if (layout.samples == 1) {
    std::copy_n(pixels, grey.size(), grey.data());
  } else if (!take_first_sample(layout.bits / 8, layout.samples, pixels, grey)) {
    refuse(path, "is in colour. Save it as grey values");
  }
}

GreyPalette::GreyPalette(std::string_view entries, std::size_t stride) {
  std::string greys;
  bool identity = true;
  bool grey = true;
  for (std::size_t at = 0; at < entries.size(); at += stride) {
    grey = grey && entries[at] == entries[at + 1] && entries[at] == entries[at + 2];
    colours_ += entries.substr(at, 3);
    identity = identity && static_cast<std::uint8_t>(entries[at]) == greys.size();
    greys += entries[at];
  }
  if (!grey) return;
  colours_.clear();
  greys.resize(256);
  if (!identity) greys_ = greys;
}

void GreyPalette::require_same_colours(const Path& path, const GreyPalette& first) const {
  // A writer may cut the palette off, or fill it with black, after the last index that it uses.
  const auto used = [](std::string_view all) {
    return all.substr(0, all.find_last_not_of('\0') + 1);
  };
  const std::string_view own = used(colours_);
  const std::string_view other = used(first.colours_);
  if (own.starts_with(other) || other.starts_with(own)) return;
  refuse(path,
         "its slices differ in their palettes of colours, so an index is no one label. Save "
         "them as grey values");
}

void GreyPalette::apply(std::span<std::byte> indices) const {
  if (greys_.empty()) return;
  for (std::byte& index : indices)
    index = static_cast<std::byte>(greys_[std::to_integer<int>(index)]);
}

}  // namespace voxphys
