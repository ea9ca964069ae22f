// Which device a job runs on.
#pragma once

#include <future>

#include "device/device.hpp"
#include "voxphys/run.hpp"

namespace voxphys {

/// What a job would cost one rank.
struct Workload {
  /// On one core.
  double cpu_seconds;
  Precision precision;
  /// All memory on the CPU. On another device, the part that lies there and the part that does not.
  double cpu_bytes, device_bytes, host_bytes;
};

class DeviceChooser {
 public:
  /// A device that the user named starts to open at once, while the job reads its input.
  DeviceChooser(DeviceChoice choice, Session& session);

  /// All ranks get the same back end, and those of one machine share its devices in turn. Notes
  /// the memory estimate, and throws a ResourceError if the job does not fit.
  std::unique_ptr<Device> open(const Workload& work);

 private:
  std::unique_ptr<Device> try_gpu(const Workload& work);

  DeviceChoice choice_;
  Session& session_;
  std::future<std::unique_ptr<Device>> named_;
};

/// Such as "cuda (NVIDIA H100)".
std::string describe_device(const DeviceInfo& device);

}  // namespace voxphys
