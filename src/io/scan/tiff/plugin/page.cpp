#include "io/scan/tiff/plugin/page.hpp"

#include <algorithm>
#include <bit>

#include "image/slabs.hpp"
#include "io/scan/tiff/tiff.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

int photometric_of(const TiffHandle& tiff) {
  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &photometric);
  return photometric;
}

/// A strip is a tile as wide as the page.
void decode_tiles(const TiffHandle& tiff, const TiffPage& page, std::span<std::byte> slice,
                  std::size_t bytes) {
  const bool tiled = TIFFIsTiled(tiff.get()) != 0;
  const std::int64_t width = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const std::int64_t height =
      tiff.field<std::uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const std::int64_t pitch = (width * page.samples * page.bits + 7) / 8;
  const bool direct = !tiled && page.samples == 1 && page.bits >= 8;
  tiff.check(height > 0 && width > 0 && 1.0 * pitch * std::min(height, page.height) < 0x1p31);
  Array<std::byte> tile(direct ? 0 : pitch * std::min(height, page.height));
  std::uint32_t index = 0;
  for (std::int64_t y = 0; y < page.height; y += height) {
    const std::int64_t rows = std::min(height, page.height - y);
    for (std::int64_t x = 0; x < page.width; x += width) {
      const auto place = slice.subspan((y * page.width + x) * bytes);
      const auto decode = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      tiff.check(decode(tiff.get(), index++, direct ? place.data() : tile.data(), rows * pitch) ==
                 rows * pitch);
      for (std::int64_t row = 0; row < rows && !direct; ++row) {
        grey_row(tiff.path(), {page.bits, page.samples}, &tile[row * pitch],
                 place.subspan(row * page.width * bytes, std::min(width, page.width - x) * bytes));
      }
    }
  }
}

void turn_upright(const TiffPage& page, std::span<std::byte> slice, std::int64_t bytes) {
  // Reverses the order of the blocks of this size in a range.
  const auto reverse = [](std::byte* first, std::int64_t count, std::int64_t size) {
    for (std::int64_t i = 0; i < count / 2; ++i) {
      std::swap_ranges(first + i * size, first + (i + 1) * size, first + (count - 1 - i) * size);
    }
  };
  const bool half_turn = page.orientation == ORIENTATION_BOTRIGHT;
  if (half_turn || page.orientation == ORIENTATION_BOTLEFT) {
    reverse(slice.data(), page.height, page.width * bytes);
  }
  if (!half_turn && page.orientation != ORIENTATION_TOPRIGHT) return;
  for (std::int64_t y = 0; y < page.height; ++y) {
    reverse(&slice[y * page.width * bytes], page.width, bytes);
  }
}

template <class Whole>
void widen_to_double(std::span<std::byte> slice) {
  for (Whole& value : writable_voxels_of<Whole>(slice)) {
    value = std::bit_cast<Whole>(static_cast<double>(value));
  }
}

}  // namespace

TiffPage::TiffPage(const TiffHandle& tiff)
    : width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
      height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
      depth(tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH)),
      bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      format(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
      samples(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      photometric(photometric_of(tiff)),
      orientation(tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION)),
      planar(samples > 1 &&
             tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG) {}

VoxelType TiffPage::voxel_type(const Path& path) const {
  const bool colour =
      photometric == PHOTOMETRIC_RGB && !planar && samples >= 3 && samples <= 4 && bits >= 8;
  if (samples != 1 && !colour) {
    refuse(path,
           "has {} channels. Save the one to use as grey values; tifffile needs "
           "photometric='minisblack' for that",
           samples);
  }
  if (photometric > PHOTOMETRIC_PALETTE) {
    refuse(path, "its PhotometricInterpretation is {}, not grey. Save it as grey values",
           photometric);
  }
  if (depth > 1)
    refuse(path, "has {} slices in one page (ImageDepth). Save a page for each", depth);
  if (orientation > ORIENTATION_BOTLEFT) {
    refuse(path, "its Orientation of {} swaps rows and columns. Save it upright", orientation);
  }
  const bool is_unsigned = format == SAMPLEFORMAT_UINT;
  if ((bits == 1 || bits == 2 || bits == 4) && is_unsigned) return VoxelType::kUint8;
  if (bits == 64 && (is_unsigned || format == SAMPLEFORMAT_INT)) return VoxelType::kFloat64;
  for (int code = 0; code <= static_cast<int>(VoxelType::kFloat64); ++code) {
    const auto type = static_cast<VoxelType>(code);
    if (tiff_sample_format(type) == format && 8.0 * voxel_bytes(type) == bits) return type;
  }
  refuse(path,
         "its {}-bit samples of format {} are not read. Save them as 16-bit integers or "
         "32-bit floats",
         bits, format);
}

void check_extent(const TiffHandle& tiff, const TiffPage& page, std::uint64_t file_bytes) {
  TIFF* const raw = tiff.get();
  const std::uint32_t count = TIFFIsTiled(raw) ? TIFFNumberOfTiles(raw) : TIFFNumberOfStrips(raw);
  double stored = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t bytes = TIFFGetStrileByteCount(raw, i);
    if (bytes == 0 || bytes > file_bytes || TIFFGetStrileOffset(raw, i) > file_bytes - bytes) {
      refuse(tiff.path(), "is truncated or corrupt: a part of a page lies outside it");
    }
    stored += bytes;
  }
  constexpr double kBestRatio = 32768;  // Zstandard's: 128 kB from four bytes
  const bool plain = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  const double claimed = page.samples * page.bits / 8.0 * page.width * page.height;
  if (claimed > stored * (plain ? 1 : kBestRatio)) {
    refuse(tiff.path(), "is truncated or corrupt: {} bytes cannot hold {} x {} pixels", stored,
           page.width, page.height);
  }
}

GreyPalette palette_of(const TiffHandle& tiff, const TiffPage& page) {
  std::array<const std::uint16_t*, 3> colours{};
  if (page.photometric != PHOTOMETRIC_PALETTE || page.bits > 8 ||
      TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]) != 1) {
    return {};
  }
  // Entries have 16 bits, but some writers fill only the lower 8.
  const int count = 1 << page.bits;
  const auto is_wide = [&](const std::uint16_t* colour) {
    return *std::max_element(colour, colour + count) > UINT8_MAX;
  };
  const int shift = std::any_of(colours.begin(), colours.end(), is_wide) ? 8 : 0;
  std::string entries;
  for (int i = 0; i < count; ++i) {
    for (const std::uint16_t* colour : colours) entries += static_cast<char>(colour[i] >> shift);
  }
  return {entries, colours.size()};
}

void decode_page(const TiffHandle& tiff, const TiffPage& page, std::span<std::byte> slice) {
  const std::int64_t bytes = (page.bits + 7) / 8;
  decode_tiles(tiff, page, slice, bytes);
  turn_upright(page, slice, bytes);
  if (page.bits == 64 && page.format == SAMPLEFORMAT_INT) widen_to_double<std::int64_t>(slice);
  if (page.bits == 64 && page.format == SAMPLEFORMAT_UINT) widen_to_double<std::uint64_t>(slice);
}

}  // namespace voxphys
