// One JPEG 2000 picture, in a JP2 file or as a bare codestream. OpenJPEG is loaded on first use.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_jpeg2000(std::string_view head);
std::unique_ptr<VolumeSource> open_jpeg2000(const Path& path);

}  // namespace voxphys
