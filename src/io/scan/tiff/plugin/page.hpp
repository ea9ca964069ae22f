// One page of a TIFF: what its tags say of the pixels, and their decoding.
#pragma once

#include "io/scan/slices/pixels.hpp"
#include "io/scan/tiff/plugin/handle.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// What all pages of a stack agree in.
struct TiffPage {
  /// The handle's current page.
  explicit TiffPage(const TiffHandle& tiff);
  bool operator==(const TiffPage&) const = default;

  /// Refuses what cannot be read as one grey value for each pixel.
  VoxelType voxel_type(const Path& path) const;

  std::int64_t width, height, depth;
  int bits, format, samples, photometric, orientation;
  bool planar;
};

/// Refuses a page whose strips or tiles lie past the file's end, or cannot hold its pixels.
void check_extent(const TiffHandle& tiff, const TiffPage& page, std::uint64_t file_bytes);

/// The palette of the current page, if it has one of up to 256 entries.
GreyPalette palette_of(const TiffHandle& tiff, const TiffPage& page);

/// The stored values of the current page, with row 0 at the top and column 0 at the left.
void decode_page(const TiffHandle& tiff, const TiffPage& page, std::span<std::byte> slice);

}  // namespace voxphys
