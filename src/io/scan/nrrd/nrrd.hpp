// NRRD, raw, gzipped or as text, attached (.nrrd) or detached (.nhdr). Teem, the format's own
// library, reads only whole volumes.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/scan.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_nrrd(std::string_view head);
std::unique_ptr<VolumeSource> open_nrrd(const Path& path, const ReadOptions& options);

/// Writes one gzip-encoded file.
std::unique_ptr<VolumeSink> create_nrrd(const Path& path, const VolumeInfo& info);

}  // namespace voxphys
