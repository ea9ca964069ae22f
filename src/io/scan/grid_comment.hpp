// TIFF and AIM have no place for the directions of their axes, so voxphys keeps them in a comment.
// Without it, a flipped mask would come back as an upright one.
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// The key of the comment, with the version of its format. An equals sign and the value follow.
constexpr std::string_view kGridComment = "voxphys_grid_1";

/// The value: the shape, the origin and the three axes, as 15 numbers between spaces.
std::string grid_comment(const Geometry& grid);

/// Takes the axes and the exact origin from the value. Other programs copy comments, so it counts
/// only while the file has that shape, and starts within a voxel of that origin.
void read_grid_comment(const Path& path, std::string_view value, VolumeInfo& info);

}  // namespace voxphys
