// What ImageJ and tifffile say of a stack in the description of its first page.
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

struct StackDescription {
  /// 0 if it does not say.
  std::int64_t slices = 0;
  /// The slices may follow the first one without directories of their own.
  bool contiguous = false;
  /// ImageJ stores signed values as unsigned ones with this map.
  LinearMap values;
  bool from_imagej = false;
  bool from_tifffile = false;
};

/// Sets the voxel size and origin in `info` where the description gives a unit of length and all
/// three sides; `resolution` is TIFF's, in pixels per unit. Refuses channels and time series.
/// `info` has the shape and type of the pages.
StackDescription read_tiff_description(const Path& path, std::string_view text,
                                       const std::array<double, 2>& resolution, VolumeInfo& info);

/// ImageJ's, for a resolution in pixels per mm.
std::string write_tiff_description(const VolumeInfo& info);

}  // namespace VOXPHYS_INTERNAL voxphys
