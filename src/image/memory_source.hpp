#pragma once

#include <algorithm>

#include "voxphys/error.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// A view of voxels that the caller keeps alive.
class MemorySource final : public DescribedSource {
 public:
  MemorySource(VolumeInfo info, std::span<const std::byte> voxels)
      : DescribedSource(std::move(info)), voxels_(voxels) {
    if (const std::size_t bytes = info_.slice_bytes() * shape()[2]; voxels.size() != bytes) {
      throw InputError("the volume has {} bytes, but its shape needs {}", voxels.size(), bytes);
    }
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    std::copy_n(voxels_.data() + z * info_.slice_bytes(), slab.size(), slab.data());
  }

 private:
  std::span<const std::byte> voxels_;
};

}  // namespace voxphys
