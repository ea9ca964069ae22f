// What a solver that was given a device, or none, runs on.
#pragma once

#include "device/device.hpp"
#include "engine/kernels/kernel_options.hpp"

namespace voxphys::poisson {

inline bool is_cpu(const Device* device) {
  return device == nullptr || device->info().backend == Backend::kCpu;
}

/// The host's kernels use the instruction set of a CPU device, and otherwise the fastest.
inline KernelOptions host_kernels(const Device* device) {
  if (device == nullptr || !is_cpu(device)) return {};
  return {device->info().name};
}

/// The given device, or else the CPU, which `own` then keeps.
inline Device& device_or_cpu(Device* device, std::unique_ptr<Device>& own) {
  if (device != nullptr) return *device;
  if (!own) own = open_device(list_devices(Backend::kCpu).front());
  return *own;
}

}  // namespace voxphys::poisson
