// TIFF: one picture, many pages, or an ImageJ stack. libtiff reads, and is loaded on first use.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// The format of a volume that one OME-TIFF describes, and several hold.
constexpr const char* kOmeFileSet = "OME-TIFF files";

bool is_tiff(std::string_view head);
std::unique_ptr<VolumeSource> open_tiff(const Path& path, const SliceOptions& options = {});

/// Uncompressed pages with ImageJ's description; BigTIFF from 4 GB on. There is no orientation.
std::unique_ptr<VolumeSink> create_tiff(const Path& path, const VolumeInfo& info);

/// The value of the tag SampleFormat.
int tiff_sample_format(VoxelType type);

}  // namespace voxphys
