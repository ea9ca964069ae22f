#pragma once

#include <gtest/gtest.h>

#include "device/device.hpp"
#include "streams.hpp"

namespace voxphys::physics::codec {

constexpr std::array kDiffusions{Diffusion::kHomogeneous, Diffusion::kIsotropic,
                                 Diffusion::kAnisotropic};

template <class Check>
void on_every_instruction_set(const Check& check) {
  Monitor silent;
  for (const DeviceInfo& device : list_devices(Backend::kCpu)) {
    SCOPED_TRACE(device.name);
    check(KernelOptions{device.name, &silent});
  }
}

}  // namespace voxphys::physics::codec
