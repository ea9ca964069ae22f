// The energy sensors of a GPU.
#pragma once

#include "core/energy.hpp"
#include "device/device.hpp"

namespace voxphys {

/// NVIDIA's two libraries, which are opened at run time.
struct NvidiaLibraries {
  std::string management = "libnvidia-ml.so.1";
  std::string driver = "libcuda.so.1";
};

/// For this device and the `cards` - 1 after it, which other ranks use: NVML's sensors on NVIDIA's
/// cards, and hwmon's on others. None for a processor, or where they cannot be read.
std::vector<EnergySensor> gpu_energy_sensors(const DeviceInfo& device, int cards,
                                             const NvidiaLibraries& libraries = {});

}  // namespace voxphys
