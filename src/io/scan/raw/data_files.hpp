// The files of voxels that a detached NRRD or MetaImage header names: one, a list, or a pattern.
#pragma once

#include <functional>

#include "io/file/header_fields.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Whether the value of such a field says that the names follow the header, one to a line.
bool is_file_list(std::string_view value);

/// The files that the key stands for, relative to the header. `list` is the text after its line.
/// A pattern is a name with one %d, then the first number, the last and the step.
std::vector<Path> data_files(const HeaderFields& fields, std::string_view key,
                             std::string_view list);

/// Opens one file as the volume that is described.
using PartOpener = std::function<std::unique_ptr<VolumeSource>(const Path&, const VolumeInfo&)>;

/// A volume whose slices are shared evenly among the files, of which one is open at a time.
std::unique_ptr<VolumeSource> open_parts(const Path& header, std::vector<Path> files,
                                         const VolumeInfo& info, PartOpener open);

}  // namespace voxphys
