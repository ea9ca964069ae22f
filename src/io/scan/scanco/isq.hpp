// Scanco's ISQ: blocks of 512 bytes of header, then the whole reconstruction as int16.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_isq(std::string_view head);
std::unique_ptr<VolumeSource> open_isq(const Path& path);

}  // namespace voxphys
