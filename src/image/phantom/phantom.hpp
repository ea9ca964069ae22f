// Generated scans, for demonstrations, tests and benchmarks. Bone is 1 and the rest 0, in uint8.
#pragma once

#include <memory>

#include "voxphys/volume.hpp"

namespace voxphys {

/// All bone. The voxel size is in mm.
std::unique_ptr<VolumeSource> solid_phantom(const Index3& shape, const Vector3& voxel_size);

struct TrabecularPhantom {
  Index3 shape{160, 160, 160};
  Vector3 voxel_size{0.03, 0.03, 0.03};
  /// From 0.01 to 0.8.
  double volume_fraction = 0.2;
  /// The mean diameter of a strut, 1.5 or more.
  double strut_voxels = 5;
  std::uint64_t seed = 1;
};

/// Bent rods, and more plates the denser it is, on an irregular lattice with unbroken columns along
/// z. The same seed gives the same bone on any number of threads. It takes one bit for each voxel.
std::unique_ptr<VolumeSource> trabecular_phantom(const TrabecularPhantom& phantom);

/// `copies` along each axis, every other one reflected, so that the bone runs on across each seam.
/// Only the source is held in memory.
std::unique_ptr<VolumeSource> mirrored(std::unique_ptr<VolumeSource> source, const Index3& copies);

}  // namespace voxphys
