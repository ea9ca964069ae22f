// The conductances of inpainting, in two or three dimensions.
#pragma once

#include "codec/inpainting/strip_solver.hpp"
#include "voxphys/codec.hpp"

namespace voxphys::physics::codec {

class StripTensor {
 public:
  /// How far from the mask the nonlinear diffusions look.
  static constexpr int kReach = 4;
  static int fields_for(Diffusion diffusion, const Index3& shape);

  /// It starts as homogeneous diffusion. Only the ratios of `spacing` matter.
  StripTensor(const Strips& strips, const Vector3& spacing, Diffusion diffusion);

  /// Follows the edges that the channels share. With the structure tensor J of their smoothed
  /// gradients, Charbonnier's diffusivity is g = 1 / sqrt(1 + trace J / contrast^2). Isotropic
  /// diffusion has the tensor g I, and edge-enhancing diffusion I - (1 - g) J / trace J.
  void follow(std::span<const Field> channels, float contrast);

  /// The conductances as StripSolver::set() takes them.
  const Conductances& exact() const { return exact_[axes_[0]].empty() ? rough_ : exact_; }
  const Conductances& rough() const { return rough_; }

 private:
  using Values = std::array<float, kStrip>;

  /// The values one voxel along an axis, or the voxel's own where there is none.
  Values shifted(const Field& field, Index strip, int axis, int sign) const;
  Index next(Index strip, int axis, int sign) const;
  /// 1 for each link that stays in the box and has an unknown end.
  Values wanted(Index strip, int way) const;
  void smooth(Field& field);
  void add_products(const Field& smoothed);
  void to_diffusion_tensor(float contrast, float channels);
  /// From a value of each cell to the mean of the cells around each link, and 0 where the link is
  /// not wanted.
  void to_links(Field& cells, int way);
  void find_diagonal_links(int a, int b);

  const Strips& strips_;
  Diffusion diffusion_;
  /// The axes along which the box has more than one voxel.
  std::vector<int> axes_;
  /// The shortest side over each axis's.
  std::array<float, 3> scales_{};
  Conductances exact_, rough_;
  /// xx, yy, zz, xy, xz and yz in the cell of which each voxel is the lowest corner.
  std::array<Field, 6> tensor_;
  Field smoothed_, spare_;
};

}  // namespace voxphys::physics::codec
