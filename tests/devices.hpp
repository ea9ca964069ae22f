// The devices that kernels are tested on.
#pragma once

#include <gtest/gtest.h>

#include "device/device.hpp"
#include "voxphys/error.hpp"

namespace voxphys {

/// Every instruction set, and the first device of each other back end that has one.
inline std::vector<DeviceInfo> find_devices() {
  std::vector<DeviceInfo> devices = list_devices(Backend::kCpu);
  for (const Backend backend : {Backend::kOpenCl, Backend::kCuda}) {
    try {
      devices.push_back(list_devices(backend).front());
    } catch (const ResourceError& error) {
      fmt::print("{} is not tested: {}\n", backend_name(backend), error.what());
    }
  }
  return devices;
}

inline const std::vector<DeviceInfo>& all_devices() {
  static const std::vector<DeviceInfo> kDevices = find_devices();
  return kDevices;
}

inline std::string device_name(const DeviceInfo& device) {
  return device.backend == Backend::kCpu ? device.name : backend_name(device.backend);
}

}  // namespace voxphys
