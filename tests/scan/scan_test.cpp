#include "voxphys/scan.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <numeric>

#include "voxphys/error.hpp"
#include "voxphys/scan_commands.hpp"

namespace voxphys {
namespace {

/// 8 x 2 x 2 voxels of 0.5 mm that count up from 0. A stored unit is 10 HU.
Scan ramp() {
  const auto voxels = std::make_shared<std::array<std::uint8_t, 32>>();
  std::iota(voxels->begin(), voxels->end(), 0);
  const VolumeInfo info{.geometry = {.shape = {8, 2, 2}, .voxel_size = Vector3{0.5, 0.5, 0.5}},
                        .calibration = {.hounsfield = LinearMap{.slope = 10}}};
  return {info, {reinterpret_cast<const std::byte*>(voxels->data()), {1, 8, 16}}, voxels};
}

double sum_of(const Scan& scan) {
  return info({.scan = {.scan = scan}}).statistics.sum;
}

TEST(Scan, TypedStepsEqualTheirTexts) {
  const Crop box({.begin = 2, .end = 6}, {}, {.begin = 1});
  EXPECT_EQ(box.text(), "2:6,:,1:");
  EXPECT_EQ(sum_of(ramp().crop(box)), (18 + 19 + 20 + 21) + (26 + 27 + 28 + 29));
  const Threshold::Level level{.value = 200, .scale = Threshold::Scale::kHounsfield};
  EXPECT_EQ(sum_of(ramp().threshold({level, std::nullopt})), 11);
  EXPECT_EQ(sum_of(ramp().threshold("200HU")), 11);
  EXPECT_EQ(sum_of(ramp().threshold({std::nullopt, level})), 21);
  EXPECT_EQ(sum_of(ramp().threshold(0)), 31);
  EXPECT_THROW(Crop("1:2"), InputError);
  EXPECT_THROW(Threshold("high"), InputError);
}

TEST(Scan, StepsKeepThePositionAndTheCalibration) {
  const ScanHeader header = ramp().crop("2:,:,:").coarsen({2}).loaded().header();
  EXPECT_EQ(header.geometry.shape, (Index3{3, 1, 1}));
  EXPECT_EQ(header.geometry.origin, (Vector3{1.25, 0.25, 0.25}));
  EXPECT_EQ(header.calibration.hounsfield.value_or(LinearMap{}).slope, 10);
}

TEST(Scan, IsSavedButNeverOverItsInput) {
  const std::filesystem::path file = testing::TempDir() + std::to_string(getpid()) + "ramp.nii";
  ramp().labels({3, 4}).save(file);
  const Scan part = read_scan(file).crop(":4,:,:");
  EXPECT_THROW(part.save(file, true), InputError);
  EXPECT_THROW(ramp().save(file), InputError);
  const Scan loaded = part.loaded();
  std::filesystem::remove(file);
  EXPECT_EQ(sum_of(loaded), 3);
}

TEST(Scan, APhantomNeedsNoFile) {
  const ScanSummary block = phantom({.kind = PhantomKind::kSolid, .size = {3}});
  EXPECT_EQ(sum_of(block.scan.value_or(Scan())), 27);
}

}  // namespace
}  // namespace voxphys
