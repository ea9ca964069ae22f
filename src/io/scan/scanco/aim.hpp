// Scanco's AIM. No specification is public; the layout is that of the files its scanners write.
//
//   [signature, 030 only] [table of 5 lengths] [image header] [processing log] [voxels] [more]
//
// Voxel (i, j, k) fills the box from (pos + (i, j, k)) * size on. There is no orientation.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_aim(std::string_view head);
std::unique_ptr<VolumeSource> open_aim(const Path& path);

/// Writes version 020, or 030 from 2 GiB on. The origin is rounded to whole voxels.
std::unique_ptr<VolumeSink> create_aim(const Path& path, const VolumeInfo& info);

}  // namespace voxphys
