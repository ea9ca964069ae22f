// From the pixels of a picture to grey values.
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

struct PixelLayout {
  /// The bits of one sample. Fewer than 8 are packed from the top of each byte, and become a byte
  /// each.
  int bits;
  /// 1, or three colours, or those and one more that is ignored.
  int samples;
};

/// Fills `grey` from a row of pixels. Colours that differ are an InputError.
void grey_row(const Path& path, PixelLayout layout, const std::byte* pixels,
              std::span<std::byte> grey);

/// A palette of greys turns each index into its grey. Under any other the indices are the values,
/// as they are for labels or for false colours.
class GreyPalette {
 public:
  GreyPalette() = default;
  /// Each entry has `stride` bytes, and starts with its three colours.
  GreyPalette(std::string_view entries, std::size_t stride);

  void apply(std::span<std::byte> indices) const;
  bool changes_values() const { return !greys_.empty(); }

  /// Refuses a slice whose indices stand for other colours than those of the first.
  void require_same_colours(const Path& path, const GreyPalette& first) const;

 private:
  /// Empty where nothing changes.
  std::string greys_;
  /// Three for each entry, and empty for a palette of greys.
  std::string colours_;
};

/// A picture, with what a folder must know to give all its slices one scale.
class PictureSource : public DescribedSource {
 public:
  using DescribedSource::DescribedSource;

  /// White is 2^bits - 1. It is 0 where a palette or a sign gives the values.
  int grey_bits() const { return grey_bits_; }
  const GreyPalette& palette() const { return palette_; }

 protected:
  int grey_bits_ = 0;
  GreyPalette palette_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
