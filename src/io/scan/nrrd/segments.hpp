// The segments of 3D Slicer's .seg.nrrd. Those that overlap lie in separate layers, and those in
// separate layers may have the same label.
#pragma once

#include "io/file/header_fields.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

struct Segment {
  std::string name;
  std::int64_t layer;
  double label;
};

/// Reads the header's pairs of the form Segment0_Name:=bone, with '=' as their separator.
std::vector<Segment> read_segments(const HeaderFields& pairs);

/// One volume of the segments that `labels` name or number. In `layers` the layers of a voxel lie
/// side by side along x, and `info` describes one of them.
std::unique_ptr<VolumeSource> chosen_segments(const Path& path,
                                              std::unique_ptr<VolumeSource> layers, VolumeInfo info,
                                              const std::vector<Segment>& segments,
                                              const std::vector<std::string>& labels);

}  // namespace voxphys
