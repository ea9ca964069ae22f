#include "image/phantom/phantom.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "image/filter.hpp"
#include "image/mask_source.hpp"
#include "image/phantom/trabeculae.hpp"
#include "image/slabs.hpp"

namespace voxphys {
namespace {

void check_shape(const Index3& shape) {
  constexpr int kLongestSide = 32767;
  for (const std::int64_t side : shape) {
    if (side < 1 || side > kLongestSide) {
      throw InputError("a phantom has 1 to {} voxels along each axis, not {}", kLongestSide, side);
    }
  }
  if (1.0 * shape[0] * shape[1] * shape[2] > kMaxNewVoxels) {
    throw InputError("a phantom has at most as many voxels as a cube of {:.0f}, not {} x {} x {}",
                     std::cbrt(kMaxNewVoxels), shape[0], shape[1], shape[2]);
  }
}

VolumeInfo blank(const Index3& shape, const Vector3& voxel_size) {
  check_shape(shape);
  VolumeInfo info;
  info.geometry.shape = shape;
  info.geometry.voxel_size = voxel_size;
  return info;
}

class Solid final : public DescribedSource {
 public:
  using DescribedSource::DescribedSource;

  void read(std::int64_t /*z*/, std::span<std::byte> slab) override {
    std::fill(slab.begin(), slab.end(), std::byte{1});
  }
};

class Mirrored final : public DescribedSource {
 public:
  Mirrored(VolumeSource& source, const Index3& copies)
      : DescribedSource(source.info()), tile_(shape()) {
    const std::size_t bytes = info_.slice_bytes() * tile_[2];
    for (int axis = 0; axis < 3; ++axis) info_.geometry.shape[axis] *= copies[axis];
    check_shape(shape());
    info_.region = nullptr;
    require_memory(bytes, "The scan to mirror", "Crop it.");
    voxels_.resize(bytes);
    source.read(0, voxels_);
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    visit_type(info_.type, [&]<class T>(T) {
      parallel_for(slices_in(slab), [&](std::int64_t k) {
        T* to = &writable_voxels_of<T>(slab)[k * info_.geometry.slice_voxels()];
        for (std::int64_t y = 0; y < shape()[1]; ++y) {
          const T* row =
              &voxels_of<T>(voxels_)[(fold(z + k, 2) * tile_[1] + fold(y, 1)) * tile_[0]];
          for (std::int64_t copy = 0; copy < shape()[0] / tile_[0]; ++copy) {
            to = copy % 2 == 0 ? std::copy_n(row, tile_[0], to)
                               : std::reverse_copy(row, row + tile_[0], to);
          }
        }
      });
    });
  }

 private:
  std::int64_t fold(std::int64_t index, int axis) const {
    index %= 2 * tile_[axis];
    return std::min(index, 2 * tile_[axis] - 1 - index);
  }

  Index3 tile_;
  Array<std::byte> voxels_;
};

}  // namespace

std::unique_ptr<VolumeSource> solid_phantom(const Index3& shape, const Vector3& voxel_size) {
  return std::make_unique<Solid>(blank(shape, voxel_size));
}

std::unique_ptr<VolumeSource> trabecular_phantom(const TrabecularPhantom& phantom) {
  const VolumeInfo info = blank(phantom.shape, phantom.voxel_size);
  if (!(phantom.volume_fraction >= 0.01 && phantom.volume_fraction <= 0.8)) {
    throw InputError("the volume fraction must lie between 0.01 and 0.8, not {}",
                     phantom.volume_fraction);
  }
  if (!(phantom.strut_voxels >= 1.5 && phantom.strut_voxels <= 1000)) {
    throw InputError("struts must be 1.5 to 1000 voxels thick, not {:.6g}", phantom.strut_voxels);
  }
  return mask_source(draw_trabeculae(phantom), info);
}

std::unique_ptr<VolumeSource> mirrored(std::unique_ptr<VolumeSource> source, const Index3& copies) {
  return std::make_unique<Mirrored>(*source, copies);
}

}  // namespace voxphys
