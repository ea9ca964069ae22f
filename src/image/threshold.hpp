// From voxels to one bit each.
#pragma once

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Sets the mask's slices from `z` on to the slab's voxels that lie above the threshold or, without
/// one, that are not zero, and that lie in the volume's region. A NaN is an InputError.
void mark_voxels(const VolumeInfo& info, std::int64_t z, std::span<const std::byte> slab,
                 std::optional<double> threshold, Mask& mask);

/// Otsu's threshold (IEEE Trans. SMC 9, 1979) of the voxels in the volume's region. The histogram
/// has a bin for each value of an 8- or 16-bit scan, and 65,536 bins otherwise.
double otsu_threshold(VolumeSource& source, Monitor& monitor);

}  // namespace VOXPHYS_INTERNAL voxphys
