#include "scan/held_voxels.hpp"

#include <cstring>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "image/slabs.hpp"
#include "io/file/path_names.hpp"
#include "io/scan/header.hpp"
#include "scan/recipe.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

/// The voxels of a scattered row that are copied in one go. Their cache lines fit the first level.
constexpr std::int64_t kScatteredRun = 32;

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
    const std::int64_t run = across == kBytes ? width : kScatteredRun;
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

std::unique_ptr<VolumeSource> open_held(const HeldVoxels& voxels) {
  return std::make_unique<StridedSource>(voxels.info, voxels.view, voxels.owner);
}

HeldVoxels copy_of(VolumeSource& source, Monitor& monitor) {
  const VolumeInfo& info = source.info();
  const auto [width, height, depth] = info.geometry.shape;
  const std::size_t slice_bytes = info.slice_bytes();
  require_memory(1.0 * slice_bytes * depth, "the whole scan",
                 "Crop or coarsen it, or write it to a file");
  const auto bytes = std::make_shared<Array<std::byte>>(slice_bytes * depth);
  const std::int64_t slab = slab_depth(slice_bytes);
  for (std::int64_t z = 0; z < depth; z += slab) {
    monitor.step("reading", 1.0 * z / depth);
    source.read(z, {&(*bytes)[z * slice_bytes], std::min(slab, depth - z) * slice_bytes});
  }
  const auto voxel = static_cast<std::int64_t>(voxel_bytes(info.type));
  const VoxelView view{bytes->data(), {voxel, voxel * width, voxel * width * height}};
  return {.info = info, .view = view, .owner = bytes, .is_own = true};
}

Scan scan_of(HeldVoxels voxels, std::string name) {
  volume_bytes(name, voxels.info);
  auto recipe = std::make_shared<ScanRecipe>(ScanRecipe{.source = name, .held = std::move(voxels)});
  return {std::move(name), std::move(recipe)};
}

Scan copy_as_scan(HeldVoxels copy, const Scan& origin) {
  const std::vector<std::string> files = origin.files();
  for (std::string& note : copy.info.notes)
    note = without_folders(note, {files.begin(), files.end()});
  copy.info.scanner_log.clear();
  copy.is_masked = copy.info.region && recipe_of(origin).is_masked();
  copy.is_size_plausible = frame_of(origin).is_size_plausible;
  const std::string name = last_name(origin.name());
  return scan_of(std::move(copy), origin.is_file() ? "<" + name + ">" : name);
}

const HeldVoxels* held_voxels(const Scan& scan) {
  const ScanRecipe* recipe = scan.recipe();
  return recipe != nullptr && recipe->held && recipe->is_bare() ? &*recipe->held : nullptr;
}

HeldVoxels frame_of(const Scan& scan) {
  const ScanRecipe recipe = recipe_of(scan);
  const VolumeInfo file = open_source(recipe)->info();
  HeldVoxels frame{.info = outcome_of(recipe, file),
                   .is_size_plausible = has_size_of_bone(recipe, file)};
  frame.info.region = nullptr;
  frame.info.notes.clear();
  frame.info.format.clear();
  return frame;
}

}  // namespace voxphys
