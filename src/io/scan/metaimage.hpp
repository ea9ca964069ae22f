// MetaImage: a text header with the voxels behind it (.mha) or in files of their own (.mhd).
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_metaimage(std::string_view head);
std::unique_ptr<VolumeSource> open_metaimage(const Path& path);

/// Writes one uncompressed file.
std::unique_ptr<VolumeSink> create_metaimage(const Path& path, const VolumeInfo& info);

}  // namespace voxphys
