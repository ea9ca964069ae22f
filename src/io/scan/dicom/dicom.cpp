#include "io/scan/dicom/dicom.hpp"

#include <algorithm>

#include "core/memory.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "image/slabs.hpp"
#include "io/file/file.hpp"
#include "io/file/isolated.hpp"
#include "io/scan/dicom/dicom_geometry.hpp"
#include "io/scan/dicom/dicom_values.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

/// Calls one of the plugin's functions on each file.
template <class T>
void ask_plugin(const char* function, std::span<const Path> files, std::span<T> results) {
  static_assert(std::is_trivially_copyable_v<T>);
  read_isolated(files, std::as_writable_bytes(results),
                SharedLibrary::plugin("dicom").function<decltype(voxphys_dicom_pixels)>(function));
}

std::vector<DicomFile> read_headers(const std::vector<Path>& paths) {
  std::vector<DicomHeader> headers(paths.size());
  ask_plugin("voxphys_dicom_header", paths, std::span(headers));
  std::vector<DicomFile> files;
  files.reserve(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) files.push_back({paths[i], headers[i]});
  return files;
}

std::vector<DicomSlice> list_slices(const std::vector<DicomFile>& files) {
  std::vector<DicomSlice> slices;
  for (const DicomFile& file : files) {
    std::vector<DicomFrame> frames(file.header.shape[2], file.header.first_frame);
    if (frames.size() > 1) ask_plugin("voxphys_dicom_frames", {&file.path, 1}, std::span(frames));
    for (std::int64_t i = 0; i < std::ssize(frames); ++i) slices.push_back({&file, i, frames[i]});
  }
  check_slices(slices);
  return slices;
}

class DicomSource final : public DescribedSource {
 public:
  DicomSource(const Path& path, const std::vector<Path>& paths, const SliceOptions& options)
      : DescribedSource({}),
        files_(choose_series(path, read_headers(paths), options, info_.notes)),
        slices_(list_slices(files_)),
        values_(slices_, options.white_is_zero, info_) {
    arrange_slices(path, slices_, info_);
    info_.format = "DICOM";
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::size_t frame_bytes =
        info_.geometry.slice_voxels() * voxel_bytes(values_.stored_type());
    const auto wanted = std::span(slices_).subspan(z, slices_in(slab));
    decode(z, wanted.size(), frame_bytes);
    parallel_for_with<Array<std::byte>>(std::ssize(wanted), [&](auto& plain, std::int64_t k) {
      const DicomSlice& slice = wanted[k];
      const DicomHeader& header = slice.file->header;
      const std::byte* stored = nullptr;
      if (header.plain_offset) {
        plain.resize(frame_bytes);
        InputFile(slice.file->path)
            .read(*header.plain_offset + slice.frame_index * frame_bytes, plain);
        stored = plain.data();
      } else {
        stored = &decoded_[(place_of(slice) * decoded_frames_ + slice.frame_index) * frame_bytes];
      }
      values_.convert(slice, stored, slab.subspan(k * info_.slice_bytes(), info_.slice_bytes()));
    });
  }

 private:
  std::size_t place_of(const DicomSlice& slice) const {
    return std::find(decoded_files_.begin(), decoded_files_.end(), slice.file->path) -
           decoded_files_.begin();
  }

  /// Has the compressed files of these slices in `decoded_`, and of enough further ones to make
  /// up for starting processes.
  void decode(std::size_t first, std::size_t count, std::size_t frame_bytes) {
    const auto missing = [&](const DicomSlice& slice) {
      return !slice.file->header.plain_offset && place_of(slice) == decoded_files_.size();
    };
    if (std::none_of(&slices_[first], &slices_[first] + count, missing)) return;
    count = std::min<std::size_t>(std::max<std::size_t>(count, 8 * slab_depth(frame_bytes)),
                                  slices_.size() - first);
    decoded_files_.clear();
    decoded_frames_ = 0;
    for (const DicomSlice& slice : std::span(slices_).subspan(first, count)) {
      if (!missing(slice)) continue;
      decoded_files_.push_back(slice.file->path);
      decoded_frames_ = std::max(decoded_frames_, slice.file->header.shape[2]);
    }
    const std::size_t bytes = decoded_files_.size() * decoded_frames_ * frame_bytes;
    require_memory(2.0 * bytes, "Decompressing DICOM", "Save the scan uncompressed.");
    decoded_.resize(bytes);
    ask_plugin("voxphys_dicom_pixels", decoded_files_, std::span(decoded_));
  }

  std::vector<DicomFile> files_;
  std::vector<DicomSlice> slices_;
  DicomValues values_;
  std::vector<Path> decoded_files_;
  /// Each decoded file has room for this many.
  std::int64_t decoded_frames_ = 0;
  Array<std::byte> decoded_;
};

}  // namespace

bool is_dicom(const Path& path, std::string_view head) {
  constexpr std::size_t kPreamble = 128;
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".dcm" || ending == ".ima") return true;
  if (head.size() >= kPreamble + 4) return head.substr(kPreamble, 4) == "DICM";
  // A slice that was cut off before its signature must not go missing unnoticed.
  return ending.find_first_not_of(".0123456789") == std::string::npos &&
         head.find_first_not_of('\0') >= kPreamble;
}

std::unique_ptr<VolumeSource> open_dicom(const Path& path, const std::vector<Path>& files,
                                         const SliceOptions& options) {
  return std::make_unique<DicomSource>(path, files, options);
}

}  // namespace voxphys
