#include "voxphys/scan.hpp"

#include <cstring>
#include <functional>

#include "core/threads.hpp"
#include "io/scan/data_sets.hpp"
#include "io/scan/formats.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/raw_volume.hpp"

namespace voxphys {

struct ScanRecipe {
  std::function<std::unique_ptr<VolumeSource>()> open;
};

namespace {

class StridedSource final : public DescribedSource {
 public:
  StridedSource(VolumeInfo info, const VoxelView& view, std::shared_ptr<const void> owner)
      : DescribedSource(std::move(info)), view_(view), owner_(std::move(owner)) {}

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
  std::shared_ptr<const void> owner_;
};

}  // namespace

Scan::Scan(VolumeInfo info, const VoxelView& view, std::shared_ptr<const void> owner,
           std::string name)
    : name_(std::move(name)) {
  volume_bytes(name_, info);
  const auto open = [info = std::move(info), view, owner = std::move(owner)] {
    return std::make_unique<StridedSource>(info, view, owner);
  };
  recipe_ = std::make_shared<ScanRecipe>(ScanRecipe{open});
}

bool ScanOptions::is_masked() const {
  return mask.has_value();
}

std::unique_ptr<VolumeSource> Scan::open(const ReadOptions& options, Monitor& /*monitor*/) const {
  if (is_file()) return open_volume(name_, options);
  refuse_data_set(name_, options);
  if (describes_raw(options)) refuse(name_, "lies in memory, so `raw_shape` does not apply");
  return recipe_->open();
}

}  // namespace voxphys
