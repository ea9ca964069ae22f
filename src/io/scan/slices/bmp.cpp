#include "io/scan/slices/bmp.hpp"

#include "io/file/file.hpp"
#include "io/scan/header.hpp"
#include "io/scan/slices/pixels.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

constexpr int kFileHeaderBytes = 14;
constexpr int kInfoHeaderBytes = 40;

class BmpSource final : public PictureSource {
 public:
  explicit BmpSource(const Path& path) : PictureSource(VolumeInfo{}), file_(path) {
    const std::string header = file_.block(0, kFileHeaderBytes + kInfoHeaderBytes);
    const auto integer = [&](int at) -> std::int64_t { return load_at<std::int32_t>(header, at); };
    const int bits = load_at<std::uint16_t>(header, 28);
    const bool indexed = bits == 1 || bits == 4 || bits == 8;
    const bool plain = integer(30) == 0 || (integer(30) == 3 && bits == 32);
    if (integer(14) < kInfoHeaderBytes || !plain || !(indexed || bits == 24 || bits == 32)) {
      refuse(path, "only uncompressed BMPs of 1, 4, 8, 24 or 32 bits are read");
    }
    info_.format = "BMP";
    info_.geometry.shape = {integer(18), std::abs(integer(22)), 1};
    volume_bytes(path, info_);
    layout_ = indexed ? PixelLayout{bits, 1} : PixelLayout{8, bits / 8};
    top_first_ = integer(22) < 0;
    start_ = integer(10);
    pitch_ = (shape()[0] * bits + 31) / 32 * 4;
    file_.require(start_, pitch_ * shape()[1]);
    if (!indexed) return;
    const std::int64_t colours = integer(46) > 0 && integer(46) < 256 ? integer(46) : 1 << bits;
    palette_ = GreyPalette(file_.block(kFileHeaderBytes + integer(14), 4 * colours), 4);
  }

  void read(std::int64_t /*z*/, std::span<std::byte> slab) override {
    Array<std::byte> rows(pitch_ * shape()[1]);
    file_.read(start_, rows);
    for (std::int64_t y = 0; y < shape()[1]; ++y) {
      grey_row(file_.path(), layout_, &rows[(top_first_ ? y : shape()[1] - 1 - y) * pitch_],
               slab.subspan(y * shape()[0], shape()[0]));
    }
    palette_.apply(slab);
  }

 private:
  InputFile file_;
  PixelLayout layout_{};
  bool top_first_;
  std::int64_t start_;
  std::int64_t pitch_;
};

}  // namespace

bool is_bmp(std::string_view head) {
  return head.starts_with("BM");
}

std::unique_ptr<VolumeSource> open_bmp(const Path& path) {
  return std::make_unique<BmpSource>(path);
}

}  // namespace voxphys
