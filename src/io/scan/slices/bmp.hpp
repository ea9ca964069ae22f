// One uncompressed BMP picture, top row first.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_bmp(std::string_view head);
std::unique_ptr<VolumeSource> open_bmp(const Path& path);

}  // namespace voxphys
