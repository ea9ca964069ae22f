#include "io/scan/tiff/tiff.hpp"

#include <algorithm>
#include <cmath>

#include "core/shared_library.hpp"
#include "io/file/file.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/scan/tiff/plugin/plugin.hpp"
#include "io/scan/tiff/tiff_description.hpp"

namespace voxphys {
namespace {

/// All of a file but its pixels. ImageJ expects those in one run, and libtiff would put a directory
/// after each slice. `Offset` has 32 bits in TIFF and 64 in BigTIFF.
///
///   [header] [x and y resolution] [description] [a directory for each slice] [pixels]
template <class Offset>
class Preamble {
 public:
  explicit Preamble(const VolumeInfo& info) : info_(info) {
    bytes_ = kBig ? std::string("II+\0\x08\0\0\0", 8) : std::string("II*\0", 4);
    const std::size_t link = bytes_.size();
    put<Offset>(0);
    for (int axis = 0; axis < 2; ++axis) add_resolution(axis);
    description_ = bytes_.size();
    bytes_ += write_tiff_description(info) + '\0';
    description_bytes_ = bytes_.size() - description_;
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
    store_at<Offset>(bytes_, link, bytes_.size());
    std::vector<std::size_t> strips(info.geometry.shape[2]);
    for (std::size_t z = 0; z < strips.size(); ++z) {
      strips[z] = add_directory(z == 0);
      put<Offset>(z + 1 < strips.size() ? bytes_.size() + sizeof(Offset) : 0);
    }
    for (std::size_t z = 0; z < strips.size(); ++z) {
      store_at<Offset>(bytes_, strips[z], bytes_.size() + z * info.slice_bytes());
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  static constexpr bool kBig = sizeof(Offset) == 8;
  enum Type { kText = 2, kShort = 3, kLong = 4, kRational = 5, kOffset = kBig ? 16 : 4 };

  template <class T>
  void put(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  /// Pixels per mm as a fraction, which BigTIFF keeps in the entry itself.
  void add_resolution(int axis) {
    const double side = info_.geometry.sides()[axis];
    const double scale = 1e9 / std::max(side, 1.0);
    const std::size_t at = bytes_.size();
    put<std::uint32_t>(std::lround(scale));
    put<std::uint32_t>(std::lround(scale * side));
    resolution_[axis] = kBig ? load_at<Offset>(bytes_, at) : at;
  }

  void entry(std::uint16_t tag, Type type, Offset value, Offset count = 1) {
    put(tag);
    put<std::uint16_t>(type);
    put(count);
    put(value);
  }

  /// Returns where the offset of the slice's pixels belongs.
  std::size_t add_directory(bool first) {
    const Index3& shape = info_.geometry.shape;
    put<std::conditional_t<kBig, std::uint64_t, std::uint16_t>>(first ? 13 : 12);
    entry(256, kLong, shape[0]);                                     // ImageWidth
    entry(257, kLong, shape[1]);                                     // ImageLength
    entry(258, kShort, 8 * voxel_bytes(info_.type));                 // BitsPerSample
    entry(259, kShort, 1);                                           // Compression: none
    entry(262, kShort, 1);                                           // Photometric: 0 is black
    if (first) entry(270, kText, description_, description_bytes_);  // ImageDescription
    entry(273, kOffset, 0);                                          // StripOffsets
    const std::size_t strip = bytes_.size() - sizeof(Offset);
    entry(278, kLong, shape[1]);                         // RowsPerStrip
    entry(279, kOffset, info_.slice_bytes());            // StripByteCounts
    entry(282, kRational, resolution_[0]);               // XResolution
    entry(283, kRational, resolution_[1]);               // YResolution
    entry(296, kShort, 1);                               // ResolutionUnit: none
    entry(339, kShort, tiff_sample_format(info_.type));  // SampleFormat
    return strip;
  }

  const VolumeInfo& info_;
  std::string bytes_;
  std::array<Offset, 2> resolution_{};
  Offset description_;
  Offset description_bytes_;
};

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  const std::string_view start = head.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

std::unique_ptr<VolumeSource> open_tiff(const Path& path, const SliceOptions& options,
                                        Stacks stacks) {
  static auto* const kOpen =
      SharedLibrary::plugin("tiff").function<decltype(voxphys_open_tiff)>("voxphys_open_tiff");
  return std::unique_ptr<VolumeSource>(kOpen(path, options, stacks));
}

int tiff_sample_format(VoxelType type) {
  return visit_type(type, []<class T>(T) {
    return std::is_floating_point_v<T> ? 3 : std::is_signed_v<T> ? 2 : 1;
  });
}

std::unique_ptr<VolumeSink> create_tiff(const Path& path, const VolumeInfo& info) {
  constexpr double kMaxDirectoryBytes = 1024;
  const bool big = (info.slice_bytes() + kMaxDirectoryBytes) * info.geometry.shape[2] > UINT32_MAX;
  auto file = std::make_unique<OutputFile>(path);
  file->write_text(big ? Preamble<std::uint64_t>(info).bytes()
                       : Preamble<std::uint32_t>(info).bytes());
  return create_raw(std::move(file), info);
}

}  // namespace voxphys
