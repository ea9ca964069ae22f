// NIfTI-1 and NIfTI-2, plain or gzipped, as one file or as a .hdr and .img pair; and Analyze 7.5.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

bool is_nifti(std::string_view head);
/// The .hdr beside a .img. Empty for any other file.
std::optional<Path> nifti_header_for(const Path& image);
std::unique_ptr<VolumeSource> open_nifti(const Path& path);

/// Compresses if the name ends in .gz. Writes NIfTI-2 only where an axis is too long for NIfTI-1.
std::unique_ptr<VolumeSink> create_nifti(const Path& path, const VolumeInfo& info);

}  // namespace voxphys
