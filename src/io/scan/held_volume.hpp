// Scans that lie in the caller's memory, and go by a name wherever a file's path can stand.
#pragma once

#include <filesystem>

#include "image/volume.hpp"

namespace voxphys {

/// Voxels in any layout, which the caller keeps alive.
struct VoxelView {
  /// Voxel (0, 0, 0). It need not be aligned.
  const std::byte* data = nullptr;
  /// In bytes, along x, y and z.
  Index3 strides{};
};

/// While it lives, open_volume(name) on this thread reads the view, without a copy of the whole.
class HeldVolume {
 public:
  HeldVolume(std::string name, VolumeInfo info, const VoxelView& view);
  HeldVolume(const HeldVolume&) = delete;
  HeldVolume& operator=(const HeldVolume&) = delete;
  ~HeldVolume();

  /// Null unless this thread holds a volume of that name.
  static std::unique_ptr<VolumeSource> open(const std::filesystem::path& name);

  /// A CRC of the voxels, which tells whether they have changed.
  std::uint64_t checksum() const;

 private:
  std::string name_;
  VolumeInfo info_;
  VoxelView view_;
};

}  // namespace voxphys
