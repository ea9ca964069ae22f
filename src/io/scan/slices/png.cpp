#include "io/scan/slices/png.hpp"

#include <png.h>

#include <vector>

#include "io/file/gzip.hpp"
#include "io/scan/slices/pixels.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

/// One pass over a file. It gives one or three samples for each pixel, of 8 or 16 bits.
class Decoder {
 public:
  explicit Decoder(const Path& path)
      : file_(path),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                    [](png_struct*, const char*) {})),
        header_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, [](png_struct* png, png_byte* bytes, std::size_t count) {
      auto& self = *static_cast<Decoder*>(png_get_io_ptr(png));
      self.file_.read(self.position_, std::as_writable_bytes(std::span(bytes, count)));
      self.position_ += static_cast<std::int64_t>(count);
    });
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &header_, nullptr); }

  VolumeInfo read_header() {
    png_read_info(png_, header_);
    using namespace std::string_view_literals;
    if (file_.head(position_).find("\0\0\0\x08"
                                   "acTL"sv) != std::string::npos) {
      refuse(file_.path(), "is an animated PNG. Save its frames as a TIFF stack or as slices");
    }
    VolumeInfo info;
    info.format = "PNG";
    info.type = png_get_bit_depth(png_, header_) == 16 ? VoxelType::kUint16 : VoxelType::kUint8;
    info.geometry.shape = {png_get_image_width(png_, header_), height(), 1};
    if (pitch() * height() > kBestDeflateRatio * file_.capacity()) {
      refuse(file_.path(), "is truncated or corrupt: {} bytes cannot hold {} x {} pixels",
             file_.capacity(), info.geometry.shape[0], height());
    }
    return info;
  }

  void read_pixels(std::span<std::byte> slice) {
    const GreyPalette greys = palette();
    png_set_packing(png_);
    png_set_swap(png_);
    png_set_strip_alpha(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, header_);
    const PixelLayout layout{png_get_bit_depth(png_, header_), png_get_channels(png_, header_)};
    if (pitch() * height() != std::ssize(slice) * layout.samples) fail(png_, "it has changed");
    Array<std::byte> colours(layout.samples > 1 ? pitch() * height() : 0);
    std::byte* const pixels = colours.empty() ? slice.data() : colours.data();
    std::vector<png_byte*> rows(height());
    for (std::int64_t y = 0; y < height(); ++y) {
      rows[y] = reinterpret_cast<png_byte*>(pixels + y * pitch());
    }
    png_read_image(png_, rows.data());
    png_read_end(png_, nullptr);
    if (!colours.empty()) grey_row(file_.path(), layout, pixels, slice);
    greys.apply(slice);
  }

  GreyPalette palette() const {
    if (png_get_color_type(png_, header_) != PNG_COLOR_TYPE_PALETTE) return {};
    png_color* colours = nullptr;
    int count = 0;
    png_get_PLTE(png_, header_, &colours, &count);
    return {{reinterpret_cast<const char*>(colours), count * sizeof(png_color)}, sizeof(png_color)};
  }

  int grey_bits() const {
    const bool indexed = png_get_color_type(png_, header_) == PNG_COLOR_TYPE_PALETTE;
    return indexed ? 0 : png_get_bit_depth(png_, header_);
  }

 private:
  [[noreturn]] static void fail(png_struct* png, const char* message) {
    refuse(static_cast<Decoder*>(png_get_error_ptr(png))->file_.path(), "is corrupt ({})", message);
  }

  std::int64_t height() const { return png_get_image_height(png_, header_); }
  std::int64_t pitch() const { return static_cast<std::int64_t>(png_get_rowbytes(png_, header_)); }

  InputFile file_;
  std::int64_t position_ = 0;
  png_struct* png_;
  png_info* header_;
};

class PngSource final : public PictureSource {
 public:
  explicit PngSource(const Path& path) : PictureSource(VolumeInfo{}), path_(path) {
    Decoder decoder(path);
    info_ = decoder.read_header();
    grey_bits_ = decoder.grey_bits();
    palette_ = decoder.palette();
  }

  void read(std::int64_t /*z*/, std::span<std::byte> slab) override {
    Decoder decoder(path_);
    decoder.read_header();
    decoder.read_pixels(slab);
  }

 private:
  Path path_;
};

}  // namespace

bool is_png(std::string_view head) {
  return head.starts_with("\x89PNG");
}

std::unique_ptr<VolumeSource> open_png(const Path& path) {
  return std::make_unique<PngSource>(path);
}

}  // namespace voxphys
