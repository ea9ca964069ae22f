#include "io/dicom.hpp"

#include <algorithm>
#include <cmath>

#include "core/array.hpp"
#include "core/memory.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "image/slabs.hpp"
#include "io/dicom_series.hpp"
#include "io/file.hpp"
#include "io/isolated.hpp"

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
  return slices;
}

VoxelType stored_type(const DicomFile& file) {
  const DicomHeader& header = file.header;
  if (header.samples == 1 && header.bits_stored >= 1 &&
      header.bits_stored <= header.bits_allocated) {
    if (header.bits_allocated == 8) return header.is_signed ? VoxelType::kInt8 : VoxelType::kUint8;
    if (header.bits_allocated == 16)
      return header.is_signed ? VoxelType::kInt16 : VoxelType::kUint16;
    if (header.bits_allocated == 32)
      return header.is_signed ? VoxelType::kInt32 : VoxelType::kUint32;
  }
  refuse(file.path, "its pixels are no grey values of 8, 16 or 32 bits, but {} x {} bits in {}",
         header.samples, header.bits_stored, header.bits_allocated);
}

/// The narrowest type that holds whatever the rescaling can give.
VoxelType rescaled_type(const std::vector<DicomSlice>& slices, VoxelType stored) {
  const DicomHeader& header = slices[0].file->header;
  const double count = std::exp2(header.bits_stored);
  const double lowest = header.is_signed ? -count / 2 : 0;
  bool identity = true;
  bool whole = true;
  double largest = 0;
  for (const DicomSlice& slice : slices) {
    const LinearMap& map = slice.frame.rescale;
    identity = identity && map.is_identity();
    whole =
        whole && map.slope == std::round(map.slope) && map.intercept == std::round(map.intercept);
    largest = std::max({largest, std::abs(map(lowest)), std::abs(map(lowest + count - 1))});
  }
  if (identity) return stored;
  if (whole && largest <= INT16_MAX) return VoxelType::kInt16;
  if (whole && largest <= INT32_MAX) return VoxelType::kInt32;
  return header.bits_stored <= 16 && largest < 1e38 ? VoxelType::kFloat32 : VoxelType::kFloat64;
}

/// The bits above the stored ones may hold anything.
template <class Stored, class T>
void rescale(const Stored* from, int bits_stored, LinearMap map, std::span<T> to) {
  const int spare = 8 * sizeof(Stored) - bits_stored;
#pragma omp simd
  for (std::size_t i = 0; i < to.size(); ++i) {
    to[i] = static_cast<T>(map(static_cast<Stored>(from[i] << spare) >> spare));
  }
}

class DicomSource final : public DescribedSource {
 public:
  DicomSource(const Path& path, const std::vector<Path>& paths)
      : DescribedSource({}),
        files_(choose_series(path, read_headers(paths), info_.notes)),
        stored_type_(stored_type(files_[0])),
        slices_(list_slices(files_)) {
    arrange_slices(path, slices_, info_);
    info_.format = "DICOM";
    info_.type = rescaled_type(slices_, stored_type_);
    if (files_[0].header.hounsfield) info_.calibration.hounsfield = LinearMap{};
    if (const auto& padding = files_[0].header.padding) {
      const auto value = [&](double stored) -> double {
        const double exact = slices_[0].frame.rescale(stored);
        return info_.type == VoxelType::kFloat32 ? static_cast<float>(exact) : exact;
      };
      const double first = value((*padding)[0]);
      const double last = value((*padding)[1]);
      info_.padding = {std::min(first, last), std::max(first, last)};
    }
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::size_t frame_bytes = info_.geometry.slice_voxels() * voxel_bytes(stored_type_);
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
        stored = &decoded_[(place_of(slice) * header.shape[2] + slice.frame_index) * frame_bytes];
      }
      const auto to = slab.subspan(k * info_.slice_bytes(), info_.slice_bytes());
      visit_type(stored_type_, [&]<class Stored>(Stored) {
        visit_type(info_.type, [&]<class T>(T) {
          if constexpr (std::is_integral_v<Stored>) {
            rescale(reinterpret_cast<const Stored*>(stored), header.bits_stored,
                    slice.frame.rescale, writable_voxels_of<T>(to));
          }
        });
      });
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
    for (const DicomSlice& slice : std::span(slices_).subspan(first, count)) {
      if (missing(slice)) decoded_files_.push_back(slice.file->path);
    }
    const std::size_t bytes = decoded_files_.size() * files_[0].header.shape[2] * frame_bytes;
    require_memory(2.0 * bytes, "Decompressing DICOM", "Save the scan uncompressed.");
    decoded_.resize(bytes);
    ask_plugin("voxphys_dicom_pixels", decoded_files_, std::span(decoded_));
  }

  std::vector<DicomFile> files_;
  VoxelType stored_type_;
  std::vector<DicomSlice> slices_;
  std::vector<Path> decoded_files_;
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

std::unique_ptr<VolumeSource> open_dicom(const Path& path, const std::vector<Path>& files) {
  return std::make_unique<DicomSource>(path, files);
}

}  // namespace voxphys
