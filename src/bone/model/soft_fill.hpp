// Tells marrow and other soft fill from bone by their moduli and by where they lie.
// docs/bone.md gives the rule.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "image/mask.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::physics::bone {

/// From a voxel's value to its modulus in MPa.
using ModulusOf = std::function<float(float)>;

/// The moduli in MPa below which voxels are soft enough to be fill, or 0 if none are.
struct FillLimits {
  float anywhere = 0;
  /// Between trabeculae, where nothing soft is bone. It is at least the former.
  float between_struts = 0;
};

/// How many voxels have each modulus, in bins of about a tenth.
class ModulusCensus {
 public:
  void add(float modulus, std::int64_t voxels);
  /// Adds the set voxels of a slab whose first slice is `z`.
  void add(const VolumeInfo& info, std::int64_t z, std::span<const std::byte> slab,
           const Mask& bone, const ModulusOf& modulus_of);

  FillLimits fill_limits() const;
  /// The least modulus of each bin that has voxels, with their number.
  std::vector<std::pair<float, std::int64_t>> counts() const;

 private:
  std::map<std::uint32_t, std::int64_t> bins_;
};

/// The voxels of `bone` whose modulus is at least `limit`.
Mask stiff_voxels(VolumeSource& values, const Mask& bone, const ModulusOf& modulus_of, float limit,
                  Monitor& monitor);

/// The modulus in MPa below which the voxels of `bone` are soft fill, or 0 if what is soft is a
/// layer, a disc or weak bone. `axis` is that between flat platens, if the model has such. Throws
/// an InputError if it could be either.
float find_fill_limit(VolumeSource& values, const Mask& bone, const ModulusOf& modulus_of,
                      const FillLimits& limits, std::optional<int> axis, Monitor& monitor);

}  // namespace voxphys::physics::bone
