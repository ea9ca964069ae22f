// Stokes flow through pores along one axis, which gives their permeability. Lengths are in cells.
#pragma once

#include "flow/lattice/lattice.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::physics::flow {

/// The dimensionless flow in each cell, which depends on neither the fluid nor the pressure.
struct SeepageFields {
  /// Each component over the mean velocity in the pores along the axis, x fastest.
  std::array<Array<float>, 3> velocity;
  /// The pressure as a share of the drop over the box: 1 where the flow enters.
  Array<float> pressure;

  /// The magnitude of each cell's velocity.
  Array<float> speeds() const;
};

FlowDomain seepage_domain(const Mask& pores, int axis, bool periodic);

class Seepage {
 public:
  /// The pores must all percolate. They, the device and the ranks must outlive this object.
  Seepage(const Mask& pores, int axis, const SeepageSettings& settings, Device& device,
          Communicator& ranks);

  /// Steps until the flow is steady, or throws a ConvergenceError.
  SeepageResult settle(Monitor& monitor);
  /// Follows settle().
  SeepageFields fields(Monitor& monitor);

 private:
  const Mask& pores_;
  int axis_;
  SeepageSettings settings_;
  Fluid fluid_;
  Lattice lattice_;
  double mean_velocity_ = 0;
};

}  // namespace voxphys::physics::flow
