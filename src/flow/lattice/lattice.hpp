// Lattice Boltzmann flow on the fluid cells of a domain, in lattice units: a cell's side, a time
// step and the density are 1, and sound travels at 1/sqrt(3). The equilibrium is the incompressible
// one of He and Luo (1997), so only differences of pressure matter.
#pragma once

#include <memory>

#include "device/device.hpp"
#include "flow/lattice/cell_numbers.hpp"
#include "flow/lattice/domain.hpp"
#include "flow/lattice/fluid.hpp"
#include "voxphys/communicator.hpp"

namespace voxphys::physics::flow {

struct CellState {
  float pressure;
  std::array<float, 3> velocity;
  /// The viscous stress: xx, yy, zz, yz, zx, xy.
  std::array<float, 6> stress;
};

/// A link that passes through an opening.
struct OpeningLink {
  Index3 cell;
  int direction;
  int opening;
};

/// Means and the maximum over all cells of all ranks.
struct Survey {
  double mean_pressure;
  Vector3 mean_velocity;
  double mean_speed;
  /// Infinite if a value is not finite.
  double peak_speed;
  Index3 peak_cell;
};

/// What one rank's lattice takes, and a step of it costs on one core.
struct LatticeCost {
  double cpu_bytes, device_bytes, host_bytes;
  double step_seconds;
};

LatticeCost lattice_cost(const FlowDomain& domain, int ranks);

/// The fluid starts at rest. Every call is collective, and all ranks get the same answers.
class Lattice {
 public:
  /// The domain's mask, the device and the ranks must outlive it.
  Lattice(const FlowDomain& domain, const Fluid& fluid, Device& device, Communicator& ranks);
  ~Lattice();

  const CellNumbers& cells() const;
  std::int64_t steps() const;
  /// The area as the lattice sees it. It is zero for an opening that no link passes through.
  double opening_area(int opening) const;

  /// Each opening's outward flow, or its pressure, moves evenly from its last value, at first zero,
  /// to its entry in `drives`. The mass that interpolated walls lose goes back into all cells
  /// alike.
  std::vector<OpeningReading> advance(std::int64_t steps, std::span<const double> drives = {});

  /// Returns the opening links of this rank.
  std::vector<OpeningLink> opening_links() const;
  /// From now on each of those has this outward speed on top of its profile's. Their net flow is
  /// taken off in the shape of the profile, so an opening's flow stays as given. A restart does not
  /// keep them.
  void reshape_profiles(std::span<const float> speeds);

  /// Costs half a step.
  Survey survey();
  /// Reads the cells with these numbers. All cells cost as much as ten steps.
  Array<CellState> sample(std::span<const std::int64_t> numbers);

  /// The populations, less their weights, that are about to reach the cells from `first` on:
  /// kDirections for each cell. With the `clock` they restart a run exactly, on any ranks.
  Array<float> populations(std::int64_t first, std::int64_t count);
  std::vector<double> clock() const;
  /// Comes before set_populations().
  void set_clock(std::span<const double> clock);
  void set_populations(std::int64_t first, std::span<const float> values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxphys::physics::flow
