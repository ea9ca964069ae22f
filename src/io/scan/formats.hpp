// Scans in and out, in any format. Every fault of a file is an InputError that names it.
#pragma once

#include <filesystem>
#include <memory>

#include "voxphys/scan.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Opens a file, which is known by its content, or a folder of slices.
std::unique_ptr<VolumeSource> open_volume(const std::filesystem::path& path,
                                          const ReadOptions& options = {});

/// Starts a file of the format that the name's ending stands for. It appears at finish().
std::unique_ptr<VolumeSink> create_volume(const std::filesystem::path& path,
                                          const VolumeInfo& info);

/// Sentences on what the format of that name cannot hold of the volume's description.
std::vector<std::string> losses_in(const std::filesystem::path& path, const VolumeInfo& info);

}  // namespace voxphys
