// Ranks read only their own slices, so every stage must give the same voxels in any order.
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "image/convert.hpp"
#include "image/filter.hpp"
#include "image/phantom/phantom.hpp"
#include "image/select.hpp"

namespace voxphys {
namespace {

std::unique_ptr<VolumeSource> bone() {
  return trabecular_phantom({{37, 11, 23}, {1, 1, 1}, 0.4, 3, 1});
}

TEST(Stages, GiveTheSameVoxelsInAnyOrderOfReading) {
  const std::vector<std::function<std::unique_ptr<VolumeSource>()>> stages{
      [] { return cropped(bone(), {1, 2, 3}, {30, 9, 20}); },
      [] { return smoothed(bone(), {1, 2, 1}, {4, 3, 2}); },
      [] { return resampled(bone(), {0.7, 1.5, 2.3}); },
      [] { return resampled(smoothed(bone(), {1, 1, 1}, {2, 2, 2}), {2, 1, 0.4}); },
      [] { return resampled_labels(bone(), {2, 2, 2}); },
      [] { return converted(mirrored(bone(), {2, 1, 3}), VoxelType::kInt16, {2, -1}); },
  };
  std::mt19937 random(1);
  for (const auto& make : stages) {
    const auto source = make();
    const std::int64_t slices = source->info().geometry.shape[2];
    const std::size_t bytes = source->info().slice_bytes();
    std::vector<std::byte> whole(slices * bytes);
    make()->read(0, whole);
    for (int trial = 0; trial < 50; ++trial) {
      const std::int64_t z = random() % slices;
      std::vector<std::byte> slab((1 + random() % std::min<std::int64_t>(slices - z, 4)) * bytes);
      source->read(z, slab);
      ASSERT_TRUE(std::equal(slab.begin(), slab.end(), whole.begin() + z * bytes))
          << "stage " << &make - stages.data() << ", slice " << z;
    }
  }
}

}  // namespace
}  // namespace voxphys
