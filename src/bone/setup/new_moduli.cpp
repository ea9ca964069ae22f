#include "bone/setup/new_moduli.hpp"

#include <fmt/format.h>

#include <atomic>

#include "bone/model/end_caps.hpp"
#include "bone/model/outline.hpp"
#include "bone/setup/materials.hpp"
#include "core/memory.hpp"
#include "engine/grid/transport.hpp"
#include "image/alignment.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

/// A volume that owns its voxels.
class HeldSource final : public DescribedSource {
 public:
  explicit HeldSource(VolumeInfo info) : DescribedSource(std::move(info)) {
    const std::size_t bytes = info_.slice_bytes() * shape()[2];
    require_memory(1.0 * bytes, "The model's copy of a volume", "Crop or coarsen the scan.");
    voxels_.resize(bytes);
  }

  std::span<std::byte> voxels() { return voxels_; }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    parallel_copy(voxels().subspan(z * info_.slice_bytes(), slab.size()), slab.data());
  }

 private:
  Array<std::byte> voxels_;
};

std::shared_ptr<VolumeSource> held(const std::shared_ptr<VolumeSource>& source, Monitor& monitor) {
  if (!source) return nullptr;
  const auto copy = std::make_shared<HeldSource>(source->info());
  for_each_slab(*source, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    parallel_copy(slab, &copy->voxels()[z * source->info().slice_bytes()]);
    return true;
  });
  return copy;
}

/// Empties the recipe and the record of all that the old moduli decided.
void forget_moduli(ScanModel& scan) {
  CellRecipe& recipe = scan.recipe;
  if (scan.model.materials.size() > 1) {
    recipe.first_values = recipe.values;
    recipe.materials_of = [convert = recipe.convert, finished = scan.model.properties](
                              const VoxelGrid& grid, VolumeSource* values, Monitor& monitor) {
      return values != nullptr ? convert(read_cells(grid, *values, monitor)).materials
                               : finished(grid).materials;
    };
  }
  recipe.values = nullptr;
  recipe.stiffest_counted = HUGE_VALF;
  recipe.census = {};
  scan.model.properties = nullptr;
  scan.record.material = {.poisson = scan.record.material.value_or(MaterialAsUsed{}).poisson};
}

/// What the moduli are in and around the bone.
struct ModuliSeen {
  /// The voxels of the bone that have a positive one.
  Mask bone;
  float largest = 0;
  /// The voxels outside the bone that have a positive one.
  std::int64_t outside = 0;
};

ModuliSeen inspect_moduli(std::span<const float> moduli, const Mask& bone) {
  const Index3& shape = bone.shape();
  const std::int64_t area = shape[0] * shape[1];
  ModuliSeen seen{Mask(shape)};
  std::vector<float> peaks(shape[2]);
  std::atomic<std::int64_t> positive = 0;
  parallel_for(shape[2], [&](std::int64_t z) {
    const std::span slice = moduli.subspan(z * area, area);
    positive += std::ranges::count_if(slice, [](float modulus) { return modulus > 0; });
    float peak = 0;
    bone.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      const float modulus = slice[y * shape[0] + x];
      if (std::isnan(modulus) || modulus < 0 || modulus > kGreatestImageModulus) {
        throw InputError("the voxel at x {}, y {}, z {} gets {}, which is no modulus in MPa", x, y,
                         z, modulus);
      }
      if (modulus > 0) seen.bone.set(x, y, z);
      peak = std::max(peak, modulus);
    });
    peaks[z] = peak;
  });
  seen.largest = std::ranges::max(peaks);
  seen.outside = positive - seen.bone.count();
  return seen;
}

/// Moduli go voxel for voxel, so an image that says where it lies must lie on the model's grid.
void require_same_place(const Geometry& model, const VolumeInfo& moduli) {
  if (!moduli.positioned && !moduli.oriented) return;
  const VolumeInfo scan{
      .geometry = model, .positioned = model.knows_origin, .oriented = model.knows_axes};
  const auto [grid, doubt] = align(scan, moduli, AlignBy::kEvidence);
  bool is_same = doubt == Doubt::kNone;
  for (int axis = 0; is_same && axis < 3; ++axis) {
    Vector3 far{};
    far[axis] = model.shape[axis] - 1.0;
    is_same = length(model.index_of(grid.position(far)) - far) < 0.5;
  }
  if (is_same) return;
  throw InputError(
      "the image of moduli has another position or orientation than the prepared scan. Resample "
      "it to that grid, or give a plain array if the two match voxel for voxel");
}

bool is_same_mask(const Mask& one, const Mask& other) {
  const Index3& shape = one.shape();
  return shape == other.shape() && std::equal(one.row(0, 0), one.row(0, shape[2]), other.row(0, 0));
}

}  // namespace

void hold_in_memory(ScanModel& scan, Monitor& monitor) {
  const bool are_one = scan.regions == scan.recipe.values;
  scan.recipe.values = held(scan.recipe.values, monitor);
  scan.regions = are_one ? scan.recipe.values : held(scan.regions, monitor);
  follow_recipe(scan, monitor);
}

ScanModel with_moduli(ScanModel scan, VolumeSource& moduli, Monitor& monitor) {
  if (const Index3& shape = moduli.info().geometry.shape; shape != scan.geometry.shape) {
    throw InputError("the moduli have {} voxels along x, y and z, but the prepared scan has {}",
                     fmt::join(shape, " x "), fmt::join(scan.geometry.shape, " x "));
  }
  require_same_place(scan.geometry, moduli.info());
  const auto copy =
      std::make_shared<HeldSource>(VolumeInfo{scan.geometry, VoxelType::kFloat32, {}});
  const std::span values = writable_voxels_of<float>(copy->voxels());
  const std::int64_t area = scan.geometry.slice_voxels();
  const std::int64_t depth = slab_depth(sizeof(float) * area);
  for (std::int64_t z = 0; z < scan.geometry.shape[2]; z += depth) {
    monitor.check();
    read_floats(moduli, z,
                values.subspan(z * area, std::min(depth, scan.geometry.shape[2] - z) * area));
  }
  ModuliSeen seen = inspect_moduli(values, scan.model.bone);
  if (seen.largest == 0) throw InputError("the moduli are 0 in all of the bone");

  forget_moduli(scan);
  scan.volume_fraction *= 1.0 * seen.bone.count() / scan.model.bone.count();
  scan.model.bone = std::move(seen.bone);
  scan.record.material->largest_modulus = seen.largest;
  CellRecipe& recipe = scan.recipe;
  recipe.values = copy;
  recipe.modulus_of = [](float modulus) { return modulus; };
  recipe.convert = [](Array<float> cells) { return CellProperties{std::move(cells)}; };
  recipe.census.add(copy->info(), 0, copy->voxels(), scan.model.bone, recipe.modulus_of);
  if (seen.outside > 0) {
    scan.add_notes(
        {fmt::format("The moduli of {} voxels outside the bone have no effect.", seen.outside)});
  }
  follow_recipe(scan, monitor);
  return scan;
}

ScanModel with_modulus(ScanModel scan, double modulus, Monitor& monitor) {
  forget_moduli(scan);
  scan.record.material->modulus = scan.model.modulus = modulus;
  follow_recipe(scan, monitor);
  return scan;
}

bool has_same_mesh(const ScanModel& one, const ScanModel& other) {
  return one.geometry.origin == other.geometry.origin && one.geometry.axes == other.geometry.axes &&
         one.model.voxel_size == other.model.voxel_size && same(one.model.box, other.model.box) &&
         one.model.materials.size() == other.model.materials.size() &&
         is_same_mask(one.model.bone, other.model.bone);
}

bool has_same_caps_and_fill(const ScanModel& one, const ScanModel& other) {
  const CellRecipe& first = one.recipe;
  const CellRecipe& second = other.recipe;
  if (first.fill_limit != second.fill_limit) return false;
  if (!first.caps || !second.caps) return first.caps == second.caps;
  return first.cap_modulus == second.cap_modulus &&
         is_same_mask(first.caps->voxels, second.caps->voxels);
}

}  // namespace voxphys::physics::bone
