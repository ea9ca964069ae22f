#pragma once

#include <array>

namespace voxphys::codec {

/// Isotropic diffusion slows down at edges. Anisotropic diffusion goes on along them.
enum class Diffusion { kHomogeneous, kIsotropic, kAnisotropic };

constexpr std::array<const char*, 3> kDiffusionNames{"homogeneous", "isotropic", "anisotropic"};

}  // namespace voxphys::codec
