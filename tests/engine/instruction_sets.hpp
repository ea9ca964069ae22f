// Runs a check of a CPU kernel on every instruction set, in both precisions.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "device/device.hpp"
#include "engine/kernels/kernel_options.hpp"

namespace voxphys {

/// Calls `check(Real{}, options)`.
template <class Check>
void on_every_target(const Check& check) {
  for (const DeviceInfo& device : list_devices(Backend::kCpu)) {
    SCOPED_TRACE(device.name);
    check(float{}, KernelOptions{device.name});
    check(double{}, KernelOptions{device.name});
  }
}

/// Multiples of 1/8 from -1 to 1, whose short sums of products are exact in any order.
template <class Real>
std::vector<Real> random_eighths(Index count, unsigned seed) {
  std::minstd_rand random(seed + 1);
  std::vector<Real> values(count);
  for (Real& value : values) value = (static_cast<int>(random() % 17) - 8) / Real{8};
  return values;
}

}  // namespace voxphys
