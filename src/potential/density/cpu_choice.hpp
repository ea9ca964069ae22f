// What a solver that was given a device, or none, runs on.
#pragma once

#include <algorithm>

#include "device/device.hpp"
#include "engine/kernels/kernel_options.hpp"
#include "voxphys/run.hpp"

namespace voxphys::physics::potential {

inline bool is_cpu(const Device* device) {
  return device == nullptr || device->info().backend == Backend::kCpu;
}

/// The host's kernels use the instruction set of a CPU device, and otherwise the fastest.
inline KernelOptions host_kernels(const Device* device) {
  if (device == nullptr || !is_cpu(device)) return {};
  return {device->info().name};
}

/// Opens the back end's first GPU, or else its first device. It returns null for the CPU.
inline std::unique_ptr<Device> open_accelerator(DeviceChoice choice) {
  if (choice == DeviceChoice::kAuto || choice == DeviceChoice::kCpu) return nullptr;
  const std::vector<DeviceInfo> devices =
      list_devices(choice == DeviceChoice::kCuda ? Backend::kCuda : Backend::kOpenCl);
  const auto gpu = std::ranges::find_if(devices, &DeviceInfo::is_gpu);
  return open_device(gpu == devices.end() ? devices.front() : *gpu);
}

/// The given device, or else the CPU, which `own` then keeps.
inline Device& device_or_cpu(Device* device, std::unique_ptr<Device>& own) {
  if (device != nullptr) return *device;
  if (!own) own = open_device(list_devices(Backend::kCpu).front());
  return *own;
}

}  // namespace voxphys::physics::potential
