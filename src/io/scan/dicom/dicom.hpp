// DICOM: a series of files, or one file of one or many frames. GDCM is loaded on first use.
#pragma once

#include <memory>
#include <vector>

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Tells by the signature, or by the name, since old files have none.
bool is_dicom(const Path& path, std::string_view head);

/// The one series among the files; `path` names them in messages. Reports and single pictures
/// beside it are skipped. Values are those after the rescaling of each slice.
std::unique_ptr<VolumeSource> open_dicom(const Path& path, const std::vector<Path>& files,
                                         const SliceOptions& options = {});

}  // namespace voxphys
