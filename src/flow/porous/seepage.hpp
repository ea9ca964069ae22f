// Creeping flow through pores along one axis, which gives their permeability. Lengths are in cells.
#pragma once

#include "flow/lattice/lattice.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

struct SeepageSettings {
  /// Otherwise the sides are sealed, and each end has one pressure.
  bool periodic = false;
  /// Of the permeability, relative.
  double tolerance = 1e-3;
  std::int64_t max_steps = 1'000'000;
  /// It changes only the number of steps. By default it suits the pores' size.
  std::optional<double> relaxation_time = {};
};

struct SeepageResult {
  /// The mean velocity in the pores times the viscosity, over the pressure gradient.
  Vector3 mobility{};
  /// The mean speed over the mean velocity along the axis (Duda, Koza and Matyka 2011).
  double tortuosity = 0;
  double estimated_error = 0;
  std::int64_t steps = 0;
  /// The mobility along the axis after each of so many steps.
  std::vector<double> history_steps, history;
};

/// What a flow is like in one cell, whatever the fluid and the pressure.
struct SeepageFields {
  /// Over the mean velocity in the pores along the axis. For each component, x fastest.
  std::array<Array<float>, 3> velocity;
  /// As a share of the drop over the box: 1 where the flow enters.
  Array<float> pressure;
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

}  // namespace voxphys
