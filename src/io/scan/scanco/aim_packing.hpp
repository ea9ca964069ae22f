// The three ways in which an AIM packs 8-bit voxels.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Two values, then a byte for each run. After a run the value switches, except that 255 stands
/// for 254 voxels and keeps it. The runs leave out a `margin` on each side, which reads as 0.
std::unique_ptr<VolumeSource> open_two_value_runs(const Path& path, VolumeInfo info, Index3 margin,
                                                  std::string data);

/// The same with a value byte and a count byte for each run.
std::unique_ptr<VolumeSource> open_value_runs(const Path& path, VolumeInfo info, Index3 margin,
                                              std::string data);

/// A byte for each cell of 2x2x2 voxels, x in the lowest bit, then the value of a set voxel.
std::unique_ptr<VolumeSource> open_bit_cells(const Path& path, VolumeInfo info, std::string data);

}  // namespace voxphys
