// What the JPEG 2000 plugin exports. The caller owns the result.
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

extern "C" {
voxphys::VolumeSource* voxphys_open_jpeg2000(const voxphys::Path& path);
}
