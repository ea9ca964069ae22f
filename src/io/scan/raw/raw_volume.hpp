// Files of bare voxels, described by the user or by the text file that a scanner puts beside them.
// None of the makers publishes a specification.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/scan.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool describes_raw(const ReadOptions& options);
/// Here and below, a file whose size differs from what is described is refused.
std::unique_ptr<VolumeSource> open_described_raw(const Path& path, const ReadOptions& options);

/// Takes GE's .pcr, VGStudio's .vgi or Nikon's .xtekct, or the .vol beside one of them. Null for
/// any other file. Bare voxels can look like any format, so these go by their endings.
std::unique_ptr<VolumeSource> open_scanner_volume(const Path& path);

/// Each opens `voxels` as the header describes it. An empty path stands for the header's own.
std::unique_ptr<VolumeSource> open_pcr(const Path& header, const Path& voxels);
std::unique_ptr<VolumeSource> open_vgi(const Path& header, const Path& voxels);
std::unique_ptr<VolumeSource> open_xtekct(const Path& header, const Path& voxels);

}  // namespace voxphys
