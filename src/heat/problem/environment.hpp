// What a heat problem needs from whoever runs it.
#pragma once

#include <functional>

#include "device/device.hpp"
#include "voxphys/run.hpp"

namespace voxphys::physics::heat {

/// What a problem is estimated to cost one rank.
struct Cost {
  Precision precision;
  /// The time on one core.
  double cpu_seconds;
  /// All memory, if the device is the CPU.
  double cpu_bytes;
  /// With another device, the memory that lies there and the memory that lies on the host.
  double device_bytes, host_bytes;
};

/// The ranks, the monitor and the device must outlive the solution.
struct Environment {
  Communicator& ranks;
  Monitor& monitor;
  /// Throws a ResourceError if the problem will not fit.
  std::function<Device&(const Cost&)> open_device;
  /// Books the time since the last call under this name.
  std::function<void(const std::string&)> end_stage;
  /// Keeps a remark for the reader of the result.
  std::function<void(const std::string&)> add_note;
};

}  // namespace voxphys::physics::heat
