#include "io/scan/held_volume.hpp"

#include <isa-l/crc64.h>

#include <cstdlib>
#include <cstring>

#include "core/threads.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

thread_local std::vector<const HeldVolume*> held;

class StridedSource final : public DescribedSource {
 public:
  StridedSource(VolumeInfo info, const VoxelView& view)
      : DescribedSource(std::move(info)), view_(view) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    visit_type(info_.type, [&](auto voxel) {
      parallel_for(shape()[1], [&](std::int64_t y) { copy_rows<sizeof(voxel)>(y, z, slab); });
    });
  }

 private:
  /// Row y of each slice. Scattered rows go in short runs, whose cache lines serve the next slice.
  template <std::int64_t kBytes>
  void copy_rows(std::int64_t y, std::int64_t first, std::span<std::byte> slab) const {
    const auto [across, down, deep] = view_.strides;
    const std::int64_t width = shape()[0];
    const std::int64_t slices = slices_in(slab);
    const std::int64_t run = across == kBytes ? width : 32;
    for (std::int64_t x = 0; x < width; x += run) {
      const std::int64_t count = std::min(run, width - x);
      for (std::int64_t z = 0; z < slices; ++z) {
        const std::byte* from = view_.data + (x * across + y * down + (first + z) * deep);
        std::byte* to = slab.data() + ((z * shape()[1] + y) * width + x) * kBytes;
        if (across == kBytes) {
          std::memcpy(to, from, count * kBytes);
          continue;
        }
        for (std::int64_t i = 0; i < count; ++i) {
          std::memcpy(to + i * kBytes, from + i * across, kBytes);
        }
      }
    }
  }

  VoxelView view_;
};

}  // namespace

HeldVolume::HeldVolume(std::string name, VolumeInfo info, const VoxelView& view)
    : name_(std::move(name)), info_(std::move(info)), view_(view) {
  volume_bytes(name_, info_);
  held.push_back(this);
}

HeldVolume::~HeldVolume() {
  std::erase(held, this);
}

std::unique_ptr<VolumeSource> HeldVolume::open(const std::filesystem::path& name) {
  const auto found = std::ranges::find(held, name.native(), &HeldVolume::name_);
  if (found == held.end()) return nullptr;
  return std::make_unique<StridedSource>((*found)->info_, (*found)->view_);
}

std::uint64_t HeldVolume::checksum() const {
  // In the order of memory, whichever axis runs fastest there. Repeats of a voxel add nothing.
  std::array order{0, 1, 2};
  std::ranges::stable_sort(order, {}, [&](int axis) { return std::abs(view_.strides[axis]); });
  VolumeInfo turned{.type = info_.type};
  VoxelView view{view_.data};
  for (int axis = 0; axis < 3; ++axis) {
    view.strides[axis] = view_.strides[order[axis]];
    turned.geometry.shape[axis] = view.strides[axis] == 0 ? 1 : info_.geometry.shape[order[axis]];
  }
  const ThreadScope alone(1);
  StridedSource source(turned, view);
  std::vector<std::byte> slice(turned.slice_bytes());
  std::uint64_t sum = 0;
  for (std::int64_t z = 0; z < turned.geometry.shape[2]; ++z) {
    source.read(z, slice);
    sum = crc64_ecma_refl(sum, reinterpret_cast<const unsigned char*>(slice.data()), slice.size());
  }
  return sum;
}

}  // namespace voxphys
