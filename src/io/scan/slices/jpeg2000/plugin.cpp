#include "io/scan/slices/jpeg2000/plugin.hpp"

#include <openjpeg.h>

#include <algorithm>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "image/slabs.hpp"
#include "io/file/file.hpp"
#include "io/scan/header.hpp"
#include "io/scan/slices/pixels.hpp"

namespace voxphys {
namespace {

/// One pass over a file, whose header it has read.
class Decoder {
 public:
  explicit Decoder(const Path& path)
      : path_(path),
        codec_(opj_create_decompress(InputFile(path).head(1) == "\xff" ? OPJ_CODEC_J2K
                                                                       : OPJ_CODEC_JP2),
               opj_destroy_codec),
        stream_(opj_stream_create_default_file_stream(path.c_str(), OPJ_TRUE), opj_stream_destroy) {
    check(codec_ && stream_);
    opj_set_error_handler(codec_.get(), keep_first_message, &error_);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_image_t* image = nullptr;
    const bool read = opj_setup_decoder(codec_.get(), &parameters) != 0 &&
                      opj_read_header(stream_.get(), codec_.get(), &image) != 0;
    image_.reset(image);
    check(read && image_->numcomps > 0);
  }

  const opj_image_comp_t& first() const { return image_->comps[0]; }

  VolumeInfo describe() const {
    if (first().prec > 16) {
      refuse(path_, "has {} bits in a sample, and up to 16 are read. Save it as TIFF",
             first().prec);
    }
    VolumeInfo info;
    info.format = "JPEG 2000";
    const bool wide = first().prec > 8;
    info.type = wide ? VoxelType::kUint16 : VoxelType::kUint8;
    if (first().sgnd != 0) info.type = wide ? VoxelType::kInt16 : VoxelType::kInt8;
    info.geometry.shape = {first().w, first().h, 1};
    volume_bytes(path_, info);
    return info;
  }

  /// A second or fourth component is opacity, and is ignored.
  void decode(const VolumeInfo& info, std::span<std::byte> slice) {
    check(opj_decode(codec_.get(), stream_.get(), image_.get()) != 0 &&
          opj_end_decompress(codec_.get(), stream_.get()) != 0);
    const VolumeInfo found = describe();
    check(found.geometry.shape == info.geometry.shape && found.type == info.type &&
          first().data != nullptr);
    const std::span values(first().data, info.geometry.slice_voxels());
    const auto same = [&](const opj_image_comp_t& other) {
      return other.w == first().w && other.h == first().h && other.data != nullptr &&
             std::equal(values.begin(), values.end(), other.data);
    };
    const auto components = std::span(image_->comps, image_->numcomps);
    const bool grey =
        components.size() == 1 || (components.size() == 2 && components[1].alpha != 0);
    if (!grey && !(components.size() > 2 && components.size() <= 4 && same(components[1]) &&
                   same(components[2]))) {
      refuse(path_, "is in colour, or has several channels. Save it as grey values");
    }
    visit_type(info.type, [&]<class T>(T) {
      std::copy(values.begin(), values.end(), writable_voxels_of<T>(slice).begin());
    });
  }

 private:
  static void keep_first_message(const char* message, void* kept) {
    auto& error = *static_cast<std::string*>(kept);
    if (error.empty()) error = trimmed(message);
  }

  void check(bool succeeded) const {
    if (succeeded) return;
    refuse(path_, "is truncated, corrupt or of a kind that OpenJPEG does not read ({})", error_);
  }

  Path path_;
  std::string error_;
  std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec_;
  std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream_;
  std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> image_{nullptr, opj_image_destroy};
};

class Jpeg2000Source final : public PictureSource {
 public:
  explicit Jpeg2000Source(Path path) : PictureSource(VolumeInfo{}), path_(std::move(path)) {
    const Decoder decoder(path_);
    info_ = decoder.describe();
    if (decoder.first().sgnd == 0) grey_bits_ = static_cast<int>(decoder.first().prec);
    // An empty picture of any size fits in a few bytes, so the file's length bounds nothing.
    constexpr double kDecoderBytesPerPixel = 8;
    require_memory(kDecoderBytesPerPixel * info_.geometry.slice_voxels(), "Decoding JPEG 2000",
                   "Save smaller slices.");
  }

  void read(std::int64_t /*z*/, std::span<std::byte> slab) override {
    Decoder(path_).decode(info_, slab);
  }

 private:
  Path path_;
};

}  // namespace
}  // namespace voxphys

voxphys::VolumeSource* voxphys_open_jpeg2000(const voxphys::Path& path) {
  return new voxphys::Jpeg2000Source(path);
}
