// What the TIFF plugin exports. The caller owns the result.
#pragma once

#include "image/volume.hpp"
#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"

extern "C" {
voxphys::VolumeSource* voxphys_open_tiff(const voxphys::Path& path,
                                         const voxphys::SliceOptions& options);
}
