// The smooth part of the potential of point charges, erf(a r) / r, on a mesh.
#pragma once

#include "potential/charges/charge_kernels.hpp"
#include "potential/charges/sorted_charges.hpp"
#include "potential/density/convolution.hpp"
#include "potential/density/open_multigrid.hpp"

namespace voxphys::physics::potential {

/// A mesh that holds the bounds, and leaves them `slack` steps to move each way.
MeshFrame frame_around(const Bounds& bounds, double spacing, double slack,
                       const Splitting& splitting);

inline std::int64_t nodes_of(const MeshFrame& frame) {
  return frame.shape[0] * frame.shape[1] * frame.shape[2];
}

/// Charges are spread by a B-spline. The FFT convolves that with the kernel, less the blur of
/// spreading and gathering. For the multigrid, a filter along each axis turns it into Gaussians.
class ChargeMesh {
 public:
  /// Throws a ResourceError if it does not fit in memory. The kernels must outlive it.
  ChargeMesh(const MeshFrame& frame, const Splitting& splitting, const ChargeKernels& kernels,
             Monitor& monitor);

  static double bytes(const MeshFrame& frame, const Splitting& splitting);

  const MeshFrame& frame() const { return frame_; }
  /// The self-potential that the mesh gives a unit charge.
  double own_potential() const { return own_potential_ / frame_.spacing; }
  bool holds(const Bounds& bounds) const;

  /// Finds the potential of the sets, which are sorted for this frame. Returns the multigrid's
  /// cycles.
  std::int64_t solve(std::initializer_list<const SortedCharges*> sets, Monitor& monitor);
  /// Adds `sign` times that potential and its field to the set's sums.
  void gather(const SortedCharges& set, double sign, Monitor& monitor) const;
  /// Gives that potential at the nodes, which is right but for the padding. This ends the mesh's
  /// use.
  Array<double> take_potential(Monitor& monitor);

 private:
  void spread(const SortedCharges& set, Monitor& monitor);
  void filter(const Taps& taps, Monitor& monitor);

  MeshFrame frame_;
  std::int64_t padding_;
  const ChargeKernels& kernels_;
  /// Their lengths are in units of the spacing.
  Array<double> nodes_, spare_;
  std::optional<Convolution<double>> convolution_;
  std::optional<OpenMultigrid> multigrid_;
  Taps gaussian_;
  double own_potential_ = 0;
};

}  // namespace voxphys::physics::potential
