// The public interface, on a bar whose stiffness is known.
#include <gtest/gtest.h>

#include "voxphys/bone.hpp"

namespace voxphys {
namespace {

/// A bar of 1 x 1 x 2 mm, whose modulus at a Poisson ratio of 0 is twice its stiffness.
class BarTest : public testing::Test {
 protected:
  Scan scan_of(const std::vector<float>& voxels) const {
    const VolumeInfo info{{{2, 2, 4}, Vector3{0.5, 0.5, 0.5}}, VoxelType::kFloat32, {}};
    return {info, {reinterpret_cast<const std::byte*>(voxels.data()), {4, 8, 16}}};
  }

  std::vector<float> moduli_ = std::vector<float>(16, 1000);
  BoneModel model_{{.scan = {scan_of(moduli_)}, .modulus_image = true, .poisson = 0}};
};

TEST_F(BarTest, NewModuliActAsSpringsInSeries) {
  const Solution first = model_.solve();
  std::fill_n(moduli_.begin(), 8, 3000);
  model_.set_moduli(scan_of(moduli_));
  EXPECT_NEAR(model_.solve().response.value().stiffness, 750, 750e-6);
  EXPECT_NEAR(first.response.value().stiffness, 500, 500e-6);
  EXPECT_NEAR(first.fields().volumes.at(0).values[0], 0.05, 0.05e-3);
}

TEST_F(BarTest, TypedSupportsAreSpeltAsTheirTexts) {
  const Solution solution = model_.solve(
      {.loading = {
           .support = {{.region = {.z = {0, 0}}, .displacement = {0, 0, 0}}},
           .load = {{.region = {.x = {.first = 0}, .z = {4, 4}}, .force = {{{}, {}, -5}}}}}});
  EXPECT_EQ(solution.supports.at(0).support, "z=0 ux=0 uy=0 uz=0");
  EXPECT_EQ(solution.loads.at(0).load, "x=0: z=4 fz=-5");
  EXPECT_NEAR(solution.supports[0].reaction[2], 5, 5e-3);
  EXPECT_NEAR(solution.loads[0].displacement[2], -0.01, 1e-5);
}

TEST(SupportText, TakesUnitsNamesAndPunctuation) {
  const BoneSupport support = parse_support("Z = 2 : ; label=cortical bone, 3, uz=-10 um;");
  EXPECT_EQ(support.region.z.first, 2);
  EXPECT_FALSE(support.region.z.last);
  EXPECT_EQ(support.region.labels, (std::vector<std::string>{"cortical bone", "3"}));
  EXPECT_EQ(support.displacement, (AxisValues{{{}, {}, -0.01}}));
  EXPECT_THROW(parse_load("z=0 uz=1"), InputError);
}

}  // namespace
}  // namespace voxphys
