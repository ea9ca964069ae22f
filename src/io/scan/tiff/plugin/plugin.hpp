// What the TIFF plugin exports. The caller owns the result.
#pragma once

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "io/scan/tiff/tiff.hpp"

extern "C" {
voxphys::VolumeSource* voxphys_open_tiff(const voxphys::Path& path,
                                         const voxphys::SliceOptions& options,
                                         voxphys::Stacks stacks);
}
