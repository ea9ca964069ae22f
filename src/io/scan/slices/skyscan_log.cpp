#include "io/scan/slices/skyscan_log.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/scan/header.hpp"

namespace voxphys {

std::optional<SkyscanLog> SkyscanLog::parse(const Path& path, std::string_view text) {
  // The acquisition part before it has a pixel size and a prefix too, those of the projections.
  const std::size_t start = lower_case(text).find("[reconstruction]");
  if (start == std::string::npos) return std::nullopt;
  return SkyscanLog({path, text.substr(start), '='});
}

std::string SkyscanLog::prefix() const {
  return fields_.word("Filename Prefix");
}

/// Windows' regional settings can make the point a comma. Thousands are never grouped.
std::optional<double> SkyscanLog::number(std::string_view key) const {
  std::string value = fields_.text(key);
  std::replace(value.begin(), value.end(), ',', '.');
  return parse_number(value);
}

void SkyscanLog::describe(VolumeInfo& info, std::int64_t step) const {
  const Index3& shape = info.geometry.shape;
  const auto differs = [&](std::string_view key, std::int64_t found) {
    return number(key).value_or(found) != found;
  };
  const auto pixel = number("Pixel Size (um)");
  if (!pixel) {
    info.notes.emplace_back("The log's reconstruction part gives no pixel size.");
  } else if (differs("Result Image Width (pixels)", shape[0]) ||
             differs("Result Image Height (pixels)", shape[1])) {
    info.notes.push_back(fmt::format(
        "The slices were cropped or resized after the log gave a pixel of {} um.", *pixel));
  } else if (step != 1 || differs("Section to Section Step", 1)) {
    info.notes.push_back(
        fmt::format("The log gives a pixel of {} um, but not every slice was kept.", *pixel));
  } else {
    set_voxel_size(info, {*pixel / 1000, *pixel / 1000, *pixel / 1000});
  }
  if (differs("Sections Count", shape[2])) {
    info.notes.push_back(fmt::format("The log counts {} slices, and the folder holds {}.",
                                     *number("Sections Count"), shape[2]));
  }
  const auto low = number("Minimum for CS to Image Conversion");
  const auto high = number("Maximum for CS to Image Conversion");
  const bool whole = info.type == VoxelType::kUint8 || info.type == VoxelType::kUint16;
  if (low && high && whole && *high > *low && std::isfinite(10 * (*high - *low))) {
    const double white = info.type == VoxelType::kUint8 ? UINT8_MAX : UINT16_MAX;
    info.calibration.attenuation = {10 * (*high - *low) / white, 10 * *low};  // From 1/mm
  }
}

}  // namespace voxphys
