#include "jobs/scan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/filter.hpp"
#include "image/labels.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"
#include "image/vector3.hpp"
#include "io/bytes.hpp"
#include "io/formats.hpp"
#include "jobs/scan_overlay.hpp"

namespace voxphys {
namespace {

using Source = std::unique_ptr<VolumeSource>;

Source amended(Source scan, const std::function<void(VolumeInfo&)>& amend) {
  VolumeInfo info = scan->info();
  amend(info);
  return redescribed(std::move(scan), std::move(info));
}

Source noted(Source scan, const std::string& note) {
  return amended(std::move(scan), [&](VolumeInfo& info) { info.notes.push_back(note); });
}

void require_voxel_size(const VolumeInfo& info, const ScanOptions& options) {
  if (info.has_voxel_size()) return;
  refuse(options.scan, "has no voxel size. {}{}Give --voxel-size in mm", fmt::join(info.notes, " "),
         info.notes.empty() ? "" : " ");
}

Source crop(Source scan, const std::string& text) {
  const Index3 shape = scan->info().geometry.shape;
  const auto reject = [&] {
    return InputError(
        "--crop must be X0:X1,Y0:Y1,Z0:Z1 within 0:{},0:{},0:{}, each end past its start; not '{}'",
        shape[0], shape[1], shape[2], text);
  };
  const std::vector<std::string_view> ranges = split(text, ",");
  if (ranges.size() != 3) throw reject();
  Index3 begin{};
  Index3 end{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto bound = [&](std::string_view part, std::int64_t if_empty) {
      const double number = trimmed(part).empty() ? if_empty : parse_number(part).value_or(-1);
      if (number < 0 || number > shape[axis] || number != std::floor(number)) throw reject();
      return static_cast<std::int64_t>(number);
    };
    const std::size_t colon = ranges[axis].find(':');
    if (colon == std::string_view::npos) throw reject();
    begin[axis] = bound(ranges[axis].substr(0, colon), 0);
    end[axis] = bound(ranges[axis].substr(colon + 1), shape[axis]);
    if (end[axis] <= begin[axis]) throw reject();
  }
  return cropped(std::move(scan), begin, end);
}

Source select_labels(Source scan, const std::vector<double>& labels, Monitor& monitor) {
  for (const double label : labels) {
    if (label == 0 || label != std::floor(label)) {
      throw InputError("--labels takes whole numbers other than 0, not {}", label);
    }
  }
  const std::vector<double> absent = absent_labels(*scan, labels, monitor);
  const std::string listed = fmt::format("{}", fmt::join(absent, " or "));
  if (absent.size() == labels.size()) throw InputError("no voxel has the label {}", listed);
  if (!absent.empty()) scan = noted(std::move(scan), "No voxel has the label " + listed + ".");
  return with_labels(std::move(scan), labels);
}

Source smooth(Source scan, const ScanOptions& options) {
  constexpr int kWidestSigma = 50;
  const Vector3 sigma = per_axis(options.smooth, "--smooth");
  Index3 support{};
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] > kWidestSigma) throw InputError("--smooth is at most {} voxels", kWidestSigma);
    support[axis] = options.smooth_support.value_or(std::llround(4 * sigma[axis]));
    if (support[axis] < 0 || support[axis] > 4 * kWidestSigma) {
      throw InputError("--smooth-support must lie between 0 and {}", 4 * kWidestSigma);
    }
  }
  return smoothed(std::move(scan), sigma, support);
}

Source regrid(Source scan, const ScanOptions& options, Monitor& monitor) {
  if (!options.coarsen.empty() && !options.resample.empty()) {
    throw InputError("give --coarsen or --resample, not both");
  }
  Vector3 ratio{};
  if (options.resample.empty()) {
    const Index3 factor = whole_per_axis(options.coarsen, "--coarsen");
    std::copy(factor.begin(), factor.end(), ratio.begin());
  } else {
    require_voxel_size(scan->info(), options);
    ratio = per_axis(options.resample, "--resample");
    for (int axis = 0; axis < 3; ++axis) ratio[axis] /= (*scan->info().geometry.voxel_size)[axis];
  }
  const bool labels =
      options.smooth.empty() && (!options.labels.empty() || holds_labels(*scan, monitor));
  return (labels ? resampled_labels : resampled)(std::move(scan), ratio);
}

/// `file` describes the scan as it was read.
Source apply_mask(Source scan, const VolumeInfo& file, const ScanOptions& options,
                  Monitor& monitor) {
  const std::string& path = *options.mask;
  const auto source = open_volume(path);
  const VolumeInfo& info = source->info();
  const auto [grid, target] = overlay(file, options, scan->info().geometry, info, path);
  Mask bits(grid.shape);
  for_each_slab(*source, monitor, "mask", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(info, z, slab, std::nullopt, bits);
    return true;
  });
  Mask region = transferred(bits, grid, target);
  if (region.count() == 0)
    refuse(path, "covers no voxel of the scan. Masks are aligned by position");
  const Vector3 corner = file.geometry.index_of(grid.origin);
  const Vector3 off_grid{std::remainder(corner[0], 1), std::remainder(corner[1], 1),
                         std::remainder(corner[2], 1)};
  if (length(off_grid) > 0.1) {
    scan =
        noted(std::move(scan), "The mask's voxels lie between the scan's; the nearest was used.");
  }
  return masked(std::move(scan), std::move(region));
}

}  // namespace

OptionList describe(ScanOptions& options) {
  const OptionList list{
      positional(option("scan", options.scan, scan_file(), "A scan file, or a folder of slices")),
      option("voxel_size", options.voxel_size, quantity("MM", "mm"),
             "One value or X,Y,Z. Overrides the file's"),
      option("crop", options.crop, "X0:X1,Y0:Y1,Z0:Z1",
             "Keep these voxels, counted from 0, each end excluded. A bound may be left out"),
      option("labels", options.labels, "L,...", "Keep these labels; other voxels become 0"),
      option("smooth", options.smooth, "SIGMA",
             "Gaussian smoothing, in voxels: one value or X,Y,Z"),
      option("smooth_support", options.smooth_support, "N",
             "Cut the Gaussian off after this many voxels; by default 4 sigma"),
      option("coarsen", options.coarsen, "N", "Merge blocks of voxels: one value or X,Y,Z"),
      option("resample", options.resample, quantity("MM", "mm"),
             "A new voxel size: one value or X,Y,Z"),
      option("mask", options.mask, scan_file(),
             "Keep where this scan is not 0, aligned by position"),
      option("threshold", options.threshold, "T",
             "Bone is above it: a stored value, such as 63, or 450HU, 320mgHA or otsu"),
  };
  return grouped("Preparing the scan", list) + describe(options.file);
}

Vector3 per_axis(const std::vector<double>& values, std::string_view flag) {
  if ((values.size() != 1 && values.size() != 3) ||
      *std::min_element(values.begin(), values.end()) <= 0) {
    throw InputError("{} takes one positive value, or three", flag);
  }
  return {values.front(), values[values.size() / 2], values.back()};
}

Index3 whole_per_axis(const std::vector<double>& values, std::string_view flag) {
  const Vector3 numbers = per_axis(values, flag);
  Index3 whole{};
  for (int axis = 0; axis < 3; ++axis) {
    whole[axis] = static_cast<std::int64_t>(std::min<double>(numbers[axis], INT32_MAX));
    if (whole[axis] != numbers[axis]) throw InputError("{} takes whole numbers below 2^31", flag);
  }
  return whole;
}

std::unique_ptr<VolumeSource> prepare_scan(const ScanOptions& options, Monitor& monitor) {
  if (options.smooth_support && options.smooth.empty()) {
    throw InputError("--smooth-support needs --smooth");
  }
  Source scan = open_volume(options.scan, options.file);
  const VolumeInfo file = scan->info();
  scan = amended(std::move(scan), [&](VolumeInfo& info) {
    info.scanner_log.clear();
    // Without a size the steps still keep track of where voxels lie, in units of the file's.
    const bool given = !options.voxel_size.empty();
    if (given) info.unit_assumed = false;
    info.placeholder_size = !given && !info.has_voxel_size();
    info.geometry.voxel_size =
        given ? per_axis(options.voxel_size, "--voxel-size") : info.geometry.sides();
  });
  if (options.crop) scan = crop(std::move(scan), *options.crop);
  if (!options.labels.empty()) scan = select_labels(std::move(scan), options.labels, monitor);
  if (!options.smooth.empty()) scan = smooth(std::move(scan), options);
  if (!options.coarsen.empty() || !options.resample.empty()) {
    scan = regrid(std::move(scan), options, monitor);
  }
  if (options.mask) scan = apply_mask(std::move(scan), file, options, monitor);
  return amended(std::move(scan), [&](VolumeInfo& info) {
    if (info.has_voxel_size()) {
      info.positioned = info.positioned || info.geometry.origin != Vector3{};
    } else {
      info.geometry.voxel_size = file.geometry.voxel_size;
      info.geometry.origin = file.geometry.origin;
    }
  });
}

std::unique_ptr<VolumeSource> open_scan(const ScanOptions& options, Monitor& monitor) {
  auto scan = prepare_scan(options, monitor);
  require_voxel_size(scan->info(), options);
  return scan;
}

}  // namespace voxphys
