// A job's energy to solution.
#pragma once

#include "core/energy.hpp"
#include "device/device.hpp"
#include "voxphys/result.hpp"

namespace voxphys {

/// Counts from its construction, on the first rank.
class JobEnergy {
 public:
  /// `watts` stands in for the host's sensors where none can be read.
  JobEnergy(std::optional<double> watts, const Communicator& ranks);

  /// Counts this device too from now on, if it is a GPU with a sensor.
  void add_device(const DeviceInfo& device);

  EnergyUse use();

 private:
  std::optional<double> watts_;
  const Communicator& ranks_;
  Timer timer_;
  EnergyMeter host_;
  EnergyMeter gpus_;
  bool has_gpus_ = false;
};

}  // namespace voxphys
