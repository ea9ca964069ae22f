// The options that encode, decode and inpaint have in common.
#pragma once

#include "job/option.hpp"
#include "voxphys/codec.hpp"

namespace voxphys::physics::codec {

inline Option diffusion_option(Diffusion& diffusion) {
  return choice("diffusion", diffusion, {kDiffusionNames.begin(), kDiffusionNames.end()},
                "homogeneous is the fastest, and anisotropic, which follows edges, the best");
}

/// Returns the options, unless they name another device.
inline RunOptions on_cpu(const RunOptions& options) {
  if (options.device != DeviceChoice::kAuto && options.device != DeviceChoice::kCpu) {
    throw ResourceError("this command runs only on the CPU. Leave --device out");
  }
  return options;
}

}  // namespace voxphys::physics::codec
