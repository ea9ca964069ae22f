#include "image/padding.hpp"

#include "core/threads.hpp"
#include "image/mask_source.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"

namespace voxphys {
namespace {

class Normalised final : public DescribedSource {
 public:
  Normalised(std::unique_ptr<VolumeSource> sums, std::unique_ptr<VolumeSource> weights, Mask view)
      : DescribedSource(sums->info()),
        sums_(std::move(sums)),
        weights_(std::move(weights)),
        view_(std::move(view)) {
    info_.region = nullptr;
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::span voxels = writable_voxels_of<float>(slab);
    slab_weights_.resize(voxels.size());
    read_floats(*sums_, z, voxels);
    read_floats(*weights_, z, slab_weights_);
    const auto mark = static_cast<float>(info_.padding.value_or(std::array{0.0, 0.0})[0]);
    parallel_for(std::ssize(voxels) / shape()[0], [&](std::int64_t row) {
      for (std::int64_t x = 0, i = row * shape()[0]; x < shape()[0]; ++x, ++i) {
        const bool seen = view_.test(x, row % shape()[1], z + row / shape()[1]);
        voxels[i] = seen ? voxels[i] / slab_weights_[i] : mark;
      }
    });
  }

 private:
  std::unique_ptr<VolumeSource> sums_;
  std::unique_ptr<VolumeSource> weights_;
  Mask view_;
  Array<float> slab_weights_;
};

}  // namespace

std::optional<Mask> field_of_view(VolumeSource& source, Monitor& monitor) {
  const VolumeInfo& info = source.info();
  if (!info.padding) return std::nullopt;
  const Index3& shape = info.geometry.shape;
  std::array<double, 2> range = *info.padding;
  if (info.type == VoxelType::kFloat32) {
    for (double& end : range) end = static_cast<float>(end);
  }
  Mask view(shape);
  for_each_slab(source, monitor, "padding", [&](std::int64_t z, std::span<const std::byte> slab) {
    visit_type(info.type, [&]<class T>(T) {
      const std::span voxels = voxels_of<T>(slab);
      parallel_for(std::ssize(voxels) / shape[0], [&](std::int64_t row) {
        std::uint64_t* bits = view.row(0, z) + row * view.row_words();
        for (std::int64_t x = 0; x < shape[0]; ++x) {
          const T value = voxels[row * shape[0] + x];
          if (!(value >= range[0] && value <= range[1])) bits[x / 64] |= std::uint64_t{1} << x % 64;
        }
      });
    });
    return true;
  });
  if (view.count() == info.geometry.voxels()) return std::nullopt;
  return view;
}

std::unique_ptr<VolumeSource> filtered_within(std::unique_ptr<VolumeSource> source,
                                              const Mask& view, const Stage& filter,
                                              Mask new_view) {
  auto weights = filter(mask_source(view, source->info()));
  return std::make_unique<Normalised>(filter(masked(std::move(source), view)), std::move(weights),
                                      std::move(new_view));
}

}  // namespace voxphys
