// A job's energy to solution.
#pragma once

#include "core/energy.hpp"
#include "device/device.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct EnergyUse {
  double joules = 0;
  /// Whether any of it is watts times seconds, or scaled from one machine to others.
  bool is_estimate = false;
  /// Empty if nothing could be read and no watts were given.
  std::vector<std::string> sources;
};

/// Counts from its construction, on the first rank.
class JobEnergy {
 public:
  /// `watts` stands in for the host's sensors where none can be read. Throws an InputError unless
  /// it is positive.
  JobEnergy(std::optional<double> watts, const Communicator& ranks);

  /// Counts this device too from now on, if it is a GPU with a sensor.
  void add_device(const DeviceInfo& device);

  EnergyUse use();
  /// `energy_J`, `energy_is_estimate` and `energy_sources`, or none if there is no source.
  Facts facts();

 private:
  std::optional<double> watts_;
  const Communicator& ranks_;
  Timer timer_;
  EnergyMeter host_;
  EnergyMeter gpus_;
  bool has_gpus_ = false;
};

}  // namespace voxphys
