// A folder with one picture for each slice.
#pragma once

#include <memory>
#include <vector>

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Whether the name ends like a TIFF's, a PNG's, a BMP's or a JPEG 2000 picture's.
bool is_picture_name(const Path& file);

/// Stacks the pictures among the folder's `files` by the number in their names, with z rising.
/// Previews are skipped. A missing slice, or a second series that no SkyScan log rules out, is an
/// InputError.
std::unique_ptr<VolumeSource> open_slices(const Path& folder, const std::vector<Path>& files,
                                          const SliceOptions& options = {});

}  // namespace voxphys
