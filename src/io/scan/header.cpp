#include "io/scan/header.hpp"

#include <algorithm>
#include <numbers>

#include "core/text.hpp"
#include "core/units.hpp"
#include "image/vector3.hpp"
#include "io/file/header_fields.hpp"

namespace voxphys {
namespace {

bool is_unity(const Vector3& size) {
  return length(size - Vector3{1, 1, 1}) < 1e-6;
}

}  // namespace

std::int64_t volume_bytes(const Path& path, const VolumeInfo& info) {
  constexpr std::int64_t kLongestAxis = (std::int64_t{1} << 31) - 1;
  constexpr double kMaxBytes = 1e17;
  const auto [x, y, z] = info.geometry.shape;
  if (std::min({x, y, z}) < 1 || std::max({x, y, z}) > kLongestAxis ||
      1.0 * voxel_bytes(info.type) * x * y * z > kMaxBytes) {
    refuse(path, "is corrupt: its header claims {} x {} x {} voxels", x, y, z);
  }
  return static_cast<std::int64_t>(info.slice_bytes()) * z;
}

Index3 shape_of(const Path& path, std::span<const std::int64_t> sizes) {
  Index3 shape{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (axis < 3) {
      shape[axis] = sizes[axis];
    } else if (sizes[axis] > 1) {
      refuse(path, "is {}-D, with {} volumes along its axis {}. Save the one to use as a 3-D file",
             sizes.size(), sizes[axis], axis + 1);
    }
  }
  return shape;
}

std::optional<double> millimetres_in(std::string_view unit) {
  // Inches in a picture's header are those of a print.
  constexpr double kInch = 25.4;
  const auto found = find_conversion(unit, "mm");
  if (!found || found->factor == kInch) return std::nullopt;
  return found->factor;
}

std::optional<double> length_unit(const HeaderFields& fields, std::string_view key) {
  const auto unit = millimetres_in(fields.text(key));
  if (!unit && !fields.text(key).empty() && fields.text(key) != "?") {
    fields.reject(key, "a unit of length, such as um or mm");
  }
  return unit;
}

void set_voxel_size(VolumeInfo& info, const Vector3& millimetres) {
  const auto usable = [](double side) {
    return side > 1 / kLongestLength && side < kLongestLength;
  };
  if (std::all_of(millimetres.begin(), millimetres.end(), usable)) {
    info.geometry.voxel_size = millimetres;
  }
}

void set_voxel_size(VolumeInfo& info, const Vector3& size, std::optional<double> unit_in_mm) {
  set_voxel_size(info, unit_in_mm.value_or(1) * size);
  info.geometry.origin = unit_in_mm.value_or(1) * info.geometry.origin;
  if (unit_in_mm || !info.geometry.voxel_size) return;
  info.unit_assumed = true;
  info.placeholder_size = is_unity(size);
  info.notes.emplace_back(info.placeholder_size
                              ? "The file's voxel size is a unitless 1, 1, 1, which says nothing."
                              : "The file names no unit of length; mm is taken by convention.");
}

void set_placement(const Path& path, VolumeInfo& info, const Vector3& origin,
                   const std::array<Vector3, 3>& directions) {
  constexpr double kLargestCosine = 0.01;  // 0.6 degrees from square
  auto& axes = info.geometry.axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::isnormal(length(directions[axis])) || !(std::abs(origin[axis]) < kLongestLength)) {
      refuse(path, "is corrupt: its origin or orientation is no set of finite numbers and axes");
    }
    axes[axis] = normalised(directions[axis]);
  }
  for (int axis = 1; axis < 3; ++axis) {
    for (int other = 0; other < axis; ++other) {
      const double cosine = dot(axes[axis], axes[other]);
      if (std::abs(cosine) > kLargestCosine) {
        refuse(path,
               "its grid is sheared by {:.1f} degrees between {} and {}, as by a tilted gantry. "
               "Resample it to a rectangular grid",
               std::asin(std::min(std::abs(cosine), 1.0)) * 180 / std::numbers::pi, "xyz"[other],
               "xyz"[axis]);
      }
      axes[axis] = normalised(axes[axis] - cosine * axes[other]);
    }
  }
  info.geometry.origin = origin;
  info.positioned = true;
  info.oriented = true;
}

KnownFacts::KnownFacts(const VolumeInfo& info) {
  const Geometry& geometry = info.geometry;
  // A computed volume, such as a field, knows what its geometry does.
  const bool computed = info.format.empty();
  origin = info.positioned || (computed && geometry.knows_origin) || geometry.origin != Vector3{};
  axes = info.oriented || (computed && geometry.knows_axes) || geometry.axes != Geometry{}.axes;
  // Without its unit, a size of 1 mm would be read back as a placeholder.
  unit = info.has_voxel_size() && (!info.unit_assumed || is_unity(*geometry.voxel_size));
}

void withdraw_fillers(VolumeInfo& info, std::string_view comment) {
  const auto says = [&](std::string_view text) { return comment.find(text) != comment.npos; };
  if (says(kOriginUnknown) && info.geometry.origin == Vector3{}) info.positioned = false;
  if (says(kAxesUnknown) && info.geometry.axes == Geometry{}.axes) info.oriented = false;
}

}  // namespace voxphys
