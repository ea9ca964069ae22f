// One PNG picture, on libpng.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_png(std::string_view head);
std::unique_ptr<VolumeSource> open_png(const Path& path);

}  // namespace voxphys
