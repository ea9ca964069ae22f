// Telling a segmented scan from a grey one.
#pragma once

#include <vector>

#include "voxphys/monitor.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Decides slab by slab whether a scan holds labels: at most 8 distinct whole numbers, with 0 among
/// them unless all are equal.
class LabelCensus {
 public:
  static constexpr std::size_t kMaxLabels = 8;

  void add(VoxelType type, std::span<const std::byte> slab);

  /// No further slab can make this a scan of labels.
  bool is_grey() const { return grey_; }
  /// The verdict after the last slab.
  bool holds_labels() const;
  /// The values seen so far, in any order.
  const std::vector<double>& labels() const { return labels_; }

 private:
  std::vector<double> labels_;
  bool grey_ = false;
};

/// Reads no further than it takes to tell.
bool holds_labels(VolumeSource& source, Monitor& monitor);

}  // namespace voxphys
