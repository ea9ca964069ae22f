// TIFF: one picture, many pages, or an ImageJ stack. libtiff reads, and is loaded on first use.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The format of a volume that one OME-TIFF describes, and several hold.
constexpr const char* kOmeFileSet = "OME-TIFF files";

/// What to do with pages past those that the first one describes. They may be further slabs of the
/// volume, or other volumes.
enum class Stacks { kRefuseSeveral, kJoin };

bool is_tiff(std::string_view head);
std::unique_ptr<VolumeSource> open_tiff(const Path& path, const SliceOptions& options = {},
                                        Stacks stacks = Stacks::kRefuseSeveral);

/// Uncompressed pages with ImageJ's description; BigTIFF from 4 GB on.
std::unique_ptr<VolumeSink> create_tiff(const Path& path, const VolumeInfo& info);

/// The value of the tag SampleFormat.
int tiff_sample_format(VoxelType type);

}  // namespace VOXPHYS_INTERNAL voxphys
