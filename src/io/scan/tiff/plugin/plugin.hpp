// What the TIFF plugin exports. The caller owns the result.
#pragma once

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

extern "C" {
voxphys::VolumeSource* voxphys_open_tiff(const voxphys::Path& path,
                                         const voxphys::SliceOptions& options);
}
