#include "io/scan/dicom/dicom_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "image/vector3.hpp"

namespace voxphys {
namespace {

using Series = std::vector<DicomFile>;

const char* cause_of(DicomObstacle obstacle) {
  switch (obstacle) {
    case DicomObstacle::kColour:
      return "is in colour. Export the scan as grey values";
    case DicomObstacle::kSegmentation:
      return "is a DICOM segmentation object, whose frames are no volume. Export it as a label map "
             "in NIfTI or NRRD, as 3D Slicer does";
    case DicomObstacle::kDose:
      return "holds a radiation dose, not a scan. Name the folder of the CT series";
    case DicomObstacle::kMosaic:
      return "is a mosaic of many slices in one picture. Convert it to NIfTI, as dcm2niix does";
    case DicomObstacle::kFloatPixels:
      return "has FloatPixelData, which is not read. Convert it to NIfTI or NRRD";
    case DicomObstacle::kHighBit:
      return "its HighBit does not fit its BitsStored. Correct it, or save the scan uncompressed";
    case DicomObstacle::kModalityLut:
      return "maps its values through a table (ModalityLUTSequence), which is not applied. Apply "
             "it, as pydicom's apply_modality_lut does, and save the result as NIfTI or NRRD";
    case DicomObstacle::kRealWorldMap:
      return "its RealWorldValueMappingSequence is no single straight line, or contradicts its "
             "rescaling. Save the values to use as NIfTI or NRRD";
    default:
      return "its RescaleSlope or RescaleIntercept is no usable number. Export the scan again";
  }
}

void check_obstacle(const Path& path, const DicomFrame& frame) {
  if (frame.obstacle != DicomObstacle::kNone) refuse(path, "{}", cause_of(frame.obstacle));
}

/// Scanners and planning programs put such images beside a scan, and even into its series.
bool accompanies_scans(const DicomFile& file) {
  const DicomObstacle obstacle = file.header.first_frame.obstacle;
  return file.header.localizer || obstacle == DicomObstacle::kColour ||
         obstacle == DicomObstacle::kSegmentation || obstacle == DicomObstacle::kDose;
}

/// Removes the items that pass the test, unless all do.
template <class T, class Test>
void drop_unless_all(std::vector<T>& items, const Test& test) {
  if (!std::all_of(items.begin(), items.end(), test)) std::erase_if(items, test);
}

bool is_single_picture(const Series& series) {
  return series.size() == 1 && series[0].header.shape[2] == 1;
}

std::vector<Series> group_by_series(Series files) {
  // A program that writes slice by slice may give each a series UID of its own.
  std::set<std::size_t> uids;
  const auto on_its_own = [&](const DicomFile& file) {
    return uids.insert(file.header.series).second && file.header.shape[2] == 1 &&
           file.header.series_number == files[0].header.series_number;
  };
  if (std::all_of(files.begin(), files.end(), on_its_own)) return {files};
  std::map<std::size_t, Series> by_uid;
  for (DicomFile& file : files) by_uid[file.header.series].push_back(std::move(file));
  std::vector<Series> groups;
  groups.reserve(by_uid.size());
  for (auto& [uid, series] : by_uid) groups.push_back(std::move(series));
  drop_unless_all(groups, is_single_picture);
  return groups;
}

/// A reformatted series may hold one unmarked picture across its slices, which shows where they
/// lie.
void drop_reference_picture(Series& series) {
  if (series.size() < 3) return;
  const auto across = [](const DicomFile& a, const DicomFile& b) {
    constexpr double kCosineOf45Degrees = 0.707;
    const auto& first = a.header.first_frame.axes;
    const auto& second = b.header.first_frame.axes;
    return first && second &&
           std::abs(dot(cross((*first)[0], (*first)[1]), cross((*second)[0], (*second)[1]))) <
               kCosineOf45Degrees;
  };
  const DicomFile usual = series[across(series[0], series[1]) ? 2 : 0];
  const auto odd = [&](const DicomFile& file) { return across(file, usual); };
  if (std::count_if(series.begin(), series.end(), odd) == 1) {
    std::erase_if(series, [&](auto& file) { return odd(file) && file.header.shape[2] == 1; });
  }
}

std::set<int> series_numbers(const Series& files) {
  std::set<int> numbers;
  for (const DicomFile& file : files) numbers.insert(file.header.series_number);
  return numbers;
}

Series only_series(const Path& path, std::vector<Series> groups) {
  if (groups.size() == 1) return std::move(groups[0]);
  Series firsts;
  for (const Series& group : groups) firsts.push_back(group[0]);
  const std::set<int> numbers = series_numbers(firsts);
  refuse(path, "holds more than one series (numbers {}). Give {}each a folder of its own",
         fmt::join(numbers, ", "), numbers.size() > 1 ? "`series` with a number, or " : "");
}

auto pixel_format(const DicomHeader& header) {
  return std::tie(header.shape[0], header.shape[1], header.bits_allocated, header.bits_stored,
                  header.is_signed, header.white_is_zero);
}

/// What keeps two frames from being slices of one volume, or null.
const char* difference(const DicomFrame& a, const DicomFrame& b) {
  constexpr double kRounding = 1e-3;
  if (a.axes.has_value() != b.axes.has_value() ||
      (a.axes && b.axes &&
       length((*a.axes)[0] - (*b.axes)[0]) + length((*a.axes)[1] - (*b.axes)[1]) > kRounding)) {
    return "orientation";
  }
  if (std::hypot(a.pixel_width - b.pixel_width, a.pixel_height - b.pixel_height) >
      kRounding * std::abs(a.pixel_width)) {
    return "pixel spacing";
  }
  if (a.rescale.has_value() != b.rescale.has_value() || a.hounsfield != b.hounsfield) {
    return "the unit of its values";
  }
  return nullptr;
}

}  // namespace

std::string DicomSlice::name() const {
  const std::string name = file->path.filename().string();
  return file->header.shape[2] == 1 ? name : fmt::format("frame {} of {}", frame_index + 1, name);
}

std::vector<DicomFile> choose_series(const Path& path, std::vector<DicomFile> images,
                                     const SliceOptions& options, std::vector<std::string>& notes) {
  const std::size_t files = images.size();
  std::erase_if(images, [](const DicomFile& file) { return !file.header.image; });
  if (images.empty()) refuse(path, "holds no DICOM image");
  if (options.series) {
    const std::set<int> numbers = series_numbers(images);
    std::erase_if(images, [&](auto& file) { return file.header.series_number != *options.series; });
    if (images.empty()) {
      refuse(path, "has no series {}. `series` may be {}", *options.series,
             fmt::join(numbers, ", "));
    }
  }
  drop_unless_all(images, accompanies_scans);
  Series series = only_series(path, group_by_series(std::move(images)));
  drop_reference_picture(series);
  for (const DicomFile& file : series) {
    check_obstacle(file.path, file.header.first_frame);
    if (pixel_format(file.header) == pixel_format(series[0].header)) continue;
    refuse(file.path, "differs from {} in the size or type of its pixels. Move one kind elsewhere",
           series[0].path.filename().string());
  }
  if (const std::size_t others = files - series.size(); others > 0) {
    notes.push_back(fmt::format("DICOM files skipped as no part of the series: {}.", others));
  }
  return series;
}

void check_slices(const std::vector<DicomSlice>& slices) {
  for (const DicomSlice& slice : slices) {
    check_obstacle(slice.file->path, slice.frame);
    if (const char* what = difference(slices[0].frame, slice.frame)) {
      refuse(slice.file->path,
             "{} differs from {} in {}, so they are no one volume. Export each kind on its own",
             slice.name(), slices[0].name(), what);
    }
  }
}

}  // namespace voxphys
