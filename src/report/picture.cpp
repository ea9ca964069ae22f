#include "report/picture.hpp"

#include <png.h>

#include "voxphys/array.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

std::string encode(png_uint_32 width, png_uint_32 height, const void* pixels,
                   std::span<const Rgb> palette) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = width,
                  .height = height,
                  .format = palette.empty() ? PNG_FORMAT_RGB : PNG_FORMAT_RGB_COLORMAP,
                  .flags = PNG_IMAGE_FLAG_FAST,
                  .colormap_entries = static_cast<png_uint_32>(palette.size())};
  Array<char> bytes(PNG_IMAGE_PNG_SIZE_MAX(image));
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels, 0, palette.data()) == 0) {
    throw ResourceError("cannot encode a picture ({})", image.message);
  }
  return {bytes.data(), size};
}

}  // namespace

std::string encode_png(const Picture& picture) {
  return encode(picture.width, picture.height, picture.pixels.data(), {});
}

std::string encode_png(int width, std::span<const std::uint8_t> pixels,
                       std::span<const Rgb> palette) {
  return encode(width, pixels.size() / width, pixels.data(), palette);
}

}  // namespace voxphys
