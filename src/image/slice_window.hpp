// The few slices of a volume that a filter is working on, as floats.
#pragma once

#include <map>
#include <memory>

#include "voxphys/array.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

class SliceWindow {
 public:
  explicit SliceWindow(std::unique_ptr<VolumeSource> source) : source_(std::move(source)) {}

  const VolumeInfo& info() const { return source_->info(); }

  /// Holds the slices from `begin` up to `end`, and reads only those that it does not hold yet.
  void move_to(std::int64_t begin, std::int64_t end);
  const float* slice(std::int64_t z) const { return slices_.at(z).data(); }

 private:
  void load(std::int64_t begin, std::int64_t end);

  std::unique_ptr<VolumeSource> source_;
  std::map<std::int64_t, Array<float>> slices_;
  std::vector<Array<float>> spare_;
  Array<std::byte> stored_;
};

}  // namespace voxphys
