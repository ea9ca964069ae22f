// What every reader does with the numbers in its header: checks, units and axes.
#pragma once

#include <cmath>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

class HeaderFields;

/// A length past this, or below its reciprocal, is junk in any unit.
constexpr double kLongestLength = 1e15;

/// Whether two statements of a voxel's side differ by no more than rounded cosines explain.
inline bool sides_agree(double first, double second) {
  return std::abs(first - second) <= 0.01 * first;
}

/// Refuses a shape with an empty axis, or one too large to index.
std::int64_t volume_bytes(const Path& path, const VolumeInfo& info);

/// Pads one or two axes to three, and refuses a fourth that is longer than 1.
Index3 shape_of(const Path& path, std::span<const std::int64_t> sizes);

/// The millimetres in a metric unit of length such as "um" or "micron"; empty for any other text.
std::optional<double> millimetres_in(std::string_view unit);

/// The same for a header's field: empty if it names no unit, and an InputError for other text.
std::optional<double> length_unit(const HeaderFields& fields, std::string_view key);

/// Leaves the voxel size unknown unless all three sides are positive and finite.
void set_voxel_size(VolumeInfo& info, const Vector3& millimetres);

/// For a format whose lengths are in mm where it names no unit. Scales the origin too.
void set_voxel_size(VolumeInfo& info, const Vector3& size, std::optional<double> unit_in_mm);

/// Sets the origin, and the axes from vectors of any length. Cosines that were rounded are made
/// exactly perpendicular; a sheared grid is refused. Both then count as given by the file.
void set_placement(const Path& path, VolumeInfo& info, const Vector3& origin,
                   const std::array<Vector3, 3>& directions);

/// What a file that is written may claim of a volume.
struct KnownFacts {
  explicit KnownFacts(const VolumeInfo& info);

  bool origin;
  bool axes;
  bool unit;
};

/// Where a format cannot leave out the origin or the axes alone, its comment says that they are a
/// filler. Other programs copy comments, so this counts only while the filler is still there.
constexpr std::string_view kOriginUnknown = "The origin is not known.";
constexpr std::string_view kAxesUnknown = "The directions of the axes are not known.";
void withdraw_fillers(VolumeInfo& info, std::string_view comment);

/// Three numbers of a list, from `first` on.
inline Vector3 triple(const std::vector<double>& numbers, std::size_t first = 0) {
  return {numbers.at(first), numbers.at(first + 1), numbers.at(first + 2)};
}

/// Between right-anterior-superior and left-posterior-superior coordinates, either way.
inline Vector3 flip_ras(const Vector3& point) {
  return {0 - point[0], 0 - point[1], point[2]};
}

}  // namespace VOXPHYS_INTERNAL voxphys
