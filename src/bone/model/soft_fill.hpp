// Tells marrow and other soft fill from bone by their moduli. docs/bone.md gives the rule.
#pragma once

#include <functional>
#include <map>

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::physics::bone {

/// From a voxel's value to its modulus in MPa.
using ModulusOf = std::function<float(float)>;

/// How many voxels have each modulus, in bins of about a tenth.
class ModulusCensus {
 public:
  void add(float modulus, std::int64_t voxels);
  /// Adds the set voxels of a slab whose first slice is `z`.
  void add(const VolumeInfo& info, std::int64_t z, std::span<const std::byte> slab,
           const Mask& bone, const ModulusOf& modulus_of);

  /// The modulus in MPa below which a voxel is soft fill, or 0 if none is.
  float fill_limit() const;
  /// The least modulus of each bin that has voxels, with their number.
  std::vector<std::pair<float, std::int64_t>> counts() const;

 private:
  std::map<std::uint32_t, std::int64_t> bins_;
};

/// The voxels of `bone` whose modulus is at least `limit`.
Mask stiff_voxels(VolumeSource& values, const Mask& bone, const ModulusOf& modulus_of, float limit,
                  Monitor& monitor);

}  // namespace voxphys::physics::bone
