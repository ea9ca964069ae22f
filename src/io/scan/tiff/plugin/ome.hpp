// What the XML in an OME-TIFF says of a volume.
#pragma once

#include <vector>

#include "io/file/bytes.hpp"
#include "io/scan/slices/slice_options.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Planes that follow one another in the directories of one file.
struct OmeRun {
  Path file;
  /// Counted from 0.
  std::int64_t first_directory;
  std::int64_t planes;
};

struct OmeVolume {
  /// The runs are in the order of the slices, without gaps.
  std::vector<OmeRun> runs;
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// The file holds other images too.
  bool one_of_several = false;
};

/// Empty if the description is no OME-XML, or leaves all metadata to another file. Sets the voxel
/// size in `info`. `directories` is their number in the file.
std::optional<OmeVolume> read_ome(const Path& path, std::string_view description,
                                  std::int64_t directories, const SliceOptions& options,
                                  VolumeInfo& info);

}  // namespace voxphys
