#include "bone/elastic/anisotropy.hpp"

#include <gtest/gtest.h>

#include "image/vector3.hpp"
#include "twin.hpp"

namespace voxphys::physics::bone {
namespace {

/// Turns the fourth-order tensor index by index, from the material's `axes` to x, y and z.
Stiffness turned(const Elasticity& material, const std::array<Vector3, 3>& axes) {
  const auto voigt = [](int i, int j) { return i == j ? i : 6 - i - j; };
  Stiffness stiffness{};
  for (int to = 0; to < 81; ++to) {
    const std::array i{to % 3, to / 3 % 3, to / 9 % 3, to / 27};
    double sum = 0;
    for (int from = 0; from < 81; ++from) {
      const std::array a{from % 3, from / 3 % 3, from / 9 % 3, from / 27};
      sum += twin::hooke(material, voigt(a[0], a[1]), voigt(a[2], a[3])) * axes[a[0]][i[0]] *
             axes[a[1]][i[1]] * axes[a[2]][i[2]] * axes[a[3]][i[3]];
    }
    stiffness[voigt(i[0], i[1])][voigt(i[2], i[3])] = sum;
  }
  return stiffness;
}

TEST(Anisotropy, FindsTheAxesAndConstantsOfATurnedMaterial) {
  const Vector3 moduli{900, 400, 1500};
  const Vector3 ratios{0.1, 0.3, 0.25};
  const Vector3 shear{200, 350, 150};
  std::mt19937 random(5);
  std::uniform_real_distribution<double> tilt(-0.4, 0.4);
  for (int trial = 0; trial < 5; ++trial) {
    const Vector3 first = normalised({1, tilt(random), tilt(random)});
    const Vector3 third = normalised(cross(first, {0, 1, tilt(random)}));
    const std::array axes{first, cross(third, first), third};
    const Stiffness stiffness = turned(orthotropic(moduli, ratios, shear), axes);
    const Orthotropy found = best_orthotropy(stiffness);
    EXPECT_LT(found.misfit, 1e-6);
    ASSERT_TRUE(found.constants);
    for (int i = 0; i < 3; ++i) {
      EXPECT_LT(length(found.axes[i] - axes[i]), 1e-5);
      EXPECT_NEAR(found.constants->moduli[i], moduli[i], 1e-4);
      EXPECT_NEAR(found.constants->shear_moduli[i], shear[i], 1e-4);
      EXPECT_NEAR(found.constants->poisson_ratios[i], ratios[i], 1e-7);
      EXPECT_NEAR(DirectionalModulus(stiffness)(axes[i]), moduli[i], 0.01);
    }
  }
}

}  // namespace
}  // namespace voxphys::physics::bone
