#include "io/dicom_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "image/vector3.hpp"
#include "io/header.hpp"

namespace voxphys {
namespace {

bool alike(const DicomHeader& a, const DicomHeader& b) {
  const auto pixels = [](const DicomHeader& h) {
    return std::tie(h.shape, h.samples, h.bits_allocated, h.bits_stored, h.is_signed);
  };
  return pixels(a) == pixels(b) &&
         std::hypot(a.pixel_width - b.pixel_width, a.pixel_height - b.pixel_height) <=
             1e-3 * std::abs(a.pixel_width) &&
         length(a.axes[0] - b.axes[0]) + length(a.axes[1] - b.axes[1]) < 1e-3;
}

/// The mean step. Positions are decimal text, so each may lie a tenth of a step off its place.
Vector3 even_step(const Path& path, const std::vector<DicomSlice>& slices, std::string_view unit) {
  const auto at = [&](std::size_t i) { return *slices[i].frame.position; };
  const Vector3 step = 1.0 / (slices.size() - 1) * (at(slices.size() - 1) - at(0));
  bool even = true;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < slices.size(); ++i) {
    even = even && length(at(i) - at(0) - 1.0 * i * step) < 0.1 * length(step);
    gaps.push_back(length(at(i) - at(i - 1)));
  }
  if (even) return step;
  const auto pair = [&](auto gap) {
    const std::size_t i = gap - gaps.begin();
    return fmt::format("{} and {}", slices[i].file->path.filename().string(),
                       slices[i + 1].file->path.filename().string());
  };
  const auto [least, most] = std::minmax_element(gaps.begin(), gaps.end());
  if (*least == 0) refuse(path, "{} lie at the same position", pair(least));
  refuse(path,
         "its slices are unevenly spaced: a gap of {:.6g} {} between {}, against {:.6g} elsewhere",
         *most, unit, pair(most), *least);
}

}  // namespace

std::vector<DicomFile> choose_series(const Path& path, const std::vector<DicomFile>& files,
                                     std::vector<std::string>& notes) {
  std::map<std::size_t, std::vector<DicomFile>> groups;
  for (const DicomFile& file : files) {
    if (file.header.image) groups[file.header.series].push_back(file);
  }
  const auto single = [](const auto& group) {
    return group.second.size() == 1 && group.second[0].header.shape[2] == 1;
  };
  if (!std::all_of(groups.begin(), groups.end(), single)) std::erase_if(groups, single);
  if (groups.empty()) refuse(path, "holds no DICOM image");
  if (groups.size() > 1) {
    std::vector<int> numbers;
    numbers.reserve(groups.size());
    for (const auto& [uid, group] : groups) numbers.push_back(group[0].header.series_number);
    std::sort(numbers.begin(), numbers.end());
    refuse(path, "holds more than one series (numbers {}). Give each a folder of its own",
           fmt::join(numbers, ", "));
  }
  std::vector<DicomFile> series = std::move(groups.begin()->second);
  for (const DicomFile& file : series) {
    if (alike(file.header, series[0].header)) continue;
    refuse(file.path, "differs from {} in size, type or orientation",
           series[0].path.filename().string());
  }
  if (const std::size_t others = files.size() - series.size(); others > 0) {
    notes.push_back(fmt::format("DICOM files skipped as no part of the series: {}.", others));
  }
  return series;
}

void arrange_slices(const Path& path, std::vector<DicomSlice>& slices, VolumeInfo& info) {
  const DicomHeader& header = slices[0].file->header;
  const Vector3 normal = cross(header.axes[0], header.axes[1]);
  set_placement(path, info, {}, {header.axes[0], header.axes[1], normal});
  info.geometry.shape = {header.shape[0], header.shape[1], std::ssize(slices)};
  // A file of many frames may give one position for all of them.
  const bool placed =
      std::all_of(slices.begin(), slices.end(), [](auto& slice) { return slice.frame.position; }) &&
      (header.shape[2] == 1 || slices[0].frame.position != slices[1].frame.position);
  const auto shared_origin =
      slices[0].file == slices.back().file && !placed ? slices[0].frame.position : std::nullopt;
  for (DicomSlice& slice : slices) {
    const double number = slice.file->header.instance_number + slice.frame_index;
    if (!placed) slice.frame.position = number * normal;
  }
  const auto height = [&](const DicomSlice& slice) { return dot(*slice.frame.position, normal); };
  if (!std::all_of(slices.begin(), slices.end(),
                   [&](auto& s) { return std::isfinite(height(s)); })) {
    refuse(path, "is corrupt: a slice lies at no finite position");
  }
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const auto& a, const auto& b) { return height(a) < height(b); });
  const Vector3 step =
      slices.size() > 1 ? even_step(path, slices, placed ? "mm" : "instance numbers") : normal;
  set_placement(path, info, placed ? *slices[0].frame.position : shared_origin.value_or(Vector3{}),
                {header.axes[0], header.axes[1], step});
  info.positioned = placed || shared_origin;
  info.oriented = header.oriented;
  const auto rank = [](const DicomSlice& slice) {
    return std::tuple(slice.file->header.instance_number, slice.file->path, slice.frame_index);
  };
  info.slices_reversed = rank(slices.back()) < rank(slices[0]);
  double depth = placed ? length(step) : header.slice_step * length(step);
  if (slices.size() == 1) {
    depth = header.thickness;
    info.notes.emplace_back("This is one slice. To read a series, name its folder.");
  }
  set_voxel_size(info, {header.pixel_width, header.pixel_height, depth});
}

}  // namespace voxphys
