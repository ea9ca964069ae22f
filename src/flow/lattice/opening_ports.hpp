// A lattice's openings on the device: what drives them, and what has passed through.
#pragma once

#include "device/engine.hpp"
#include "flow/lattice/plan.hpp"

namespace voxphys::physics::flow::lattice {

/// All ranks make the same calls.
class OpeningPorts {
 public:
  OpeningPorts(std::vector<LatticeOpening> openings, const Plan& plan, const Engine& engine,
               Communicator& ranks);

  double area(int opening) const { return areas_.at(opening); }
  /// Where the last ramp ended.
  std::vector<double>& drives() { return drives_; }
  void ramp_to(std::span<const double> drives);

  /// Calls `visit(index, port)` for each port in an opening, with an index into the plan's cells.
  void each_port(const std::function<void(std::size_t, int)>& visit) const;
  /// In the order of each_port(). See Lattice::reshape_profiles().
  void reshape(std::span<const float> speeds);

  /// Appends what pass_openings takes, `progress` along the ramp.
  Arguments extend(const Arguments& arguments, double progress) const {
    return arguments.with(cells_, weights_, shifts_, values_, progress, tallies_);
  }
  /// Each opening's outflow and mean pressure, summed over the steps since the last call.
  std::vector<OpeningReading> take_sums();

 private:
  void clear(const Buffer& buffer) const;

  std::vector<LatticeOpening> openings_;
  const Plan& plan_;
  const Engine& engine_;
  Communicator& ranks_;
  /// For each opening.
  std::vector<double> drives_, areas_, unit_flows_, cell_counts_;
  Buffer cells_, weights_, shifts_, values_, tallies_;
};

}  // namespace voxphys::physics::flow::lattice
