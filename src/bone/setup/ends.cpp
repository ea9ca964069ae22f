#include "bone/setup/ends.hpp"

#include <fmt/format.h>

#include "bone/model/end_caps.hpp"
#include "image/label_sets.hpp"
#include "image/reslice.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"

namespace voxphys::physics::bone {
namespace {

/// Poisson's ratio of PMMA, as in Ogo.
constexpr double kCapPoisson = 0.3;
/// The label of the bottom cap. The top has the next. No scan of 8 or 16 bits has them.
constexpr std::int64_t kCapLabel = 100001;

class CappedRegions final : public DescribedSource {
 public:
  CappedRegions(std::shared_ptr<VolumeSource> regions, std::shared_ptr<const EndCaps> caps)
      : DescribedSource(regions->info()), regions_(std::move(regions)), caps_(std::move(caps)) {
    info_.type = VoxelType::kFloat32;
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::span labels = writable_voxels_of<float>(slab);
    read_floats(*regions_, z, labels);
    parallel_for(slices_in(slab), [&](std::int64_t k) {
      caps_->voxels.for_each_in_slice(z + k, [&](std::int64_t x, std::int64_t y) {
        labels[(k * shape()[1] + y) * shape()[0] + x] = kCapLabel + caps_->end_of({x, y, z + k});
      });
    });
  }

 private:
  std::shared_ptr<VolumeSource> regions_;
  std::shared_ptr<const EndCaps> caps_;
};

/// The load's direction along the scan's axes.
Vector3 direction_of(const EndOptions& options, int axis) {
  const std::vector<double>& given = options.load_direction;
  if (given.empty()) return Geometry{}.axes[axis];
  if (given.size() != 3 || std::ranges::count(given, 0.0) == 3) {
    throw InputError("`load_direction` takes three numbers, not all 0");
  }
  const double largest = std::max(std::ranges::max(given), -std::ranges::min(given));
  return normalised({given[0] / largest, given[1] / largest, given[2] / largest});
}

void check_caps(const EndOptions& options) {
  if (!options.end_caps && (options.cap_thickness.given() || options.cap_depth.given() ||
                            options.cap_modulus.given() || !options.cap_labels.empty())) {
    throw InputError(
        "`cap_thickness`, `cap_depth`, `cap_modulus` and `cap_labels` need `end_caps`");
  }
  if (options.cap_thickness <= options.cap_depth) {
    throw InputError("`cap_depth` ({} mm) must be less than `cap_thickness` ({} mm)",
                     *options.cap_depth, *options.cap_thickness);
  }
}

void move_to_grid(ScanModel& scan, const Geometry& grid, const Context& context) {
  const auto moved = [&](const std::shared_ptr<VolumeSource>& source) {
    return source ? resliced(source, scan.geometry, grid, context.copies) : nullptr;
  };
  scan.model.bone = transferred(scan.model.bone, scan.geometry, grid);
  if (scan.mask) scan.mask = std::make_shared<Mask>(transferred(*scan.mask, scan.geometry, grid));
  const bool are_one = scan.regions == scan.recipe.values;
  scan.recipe.values = moved(scan.recipe.values);
  scan.recipe.first_values = moved(scan.recipe.first_values);
  scan.regions = are_one ? scan.recipe.values : moved(scan.regions);
  scan.geometry = grid;
  scan.model.voxel_size = *grid.voxel_size;
}

void turn(const Vector3& direction, int axis, ScanModel& scan, const Context& context) {
  if (direction == Geometry{}.axes[axis]) return;
  if (scan.recipe.is_orthotropic) {
    throw InputError("`load_direction` cannot turn orthotropic materials off the scan's axes");
  }
  if (scan.model.bone.count() == 0) throw InputError("the scan holds no bone");
  move_to_grid(scan, turned_grid(scan.model.bone, scan.geometry, axis, direction), context);
  scan.record.model_axes = scan.geometry.axes;
}

CapShape cap_shape(const EndOptions& options, int axis, const Box& seat, double side) {
  const double height = seat.extent(axis) * side;
  const double depth = std::round(options.cap_depth / side);
  const double overhang = std::round((options.cap_thickness - options.cap_depth) / side);
  if (2 * depth >= seat.extent(axis) || overhang > seat.extent(axis)) {
    throw InputError(
        "caps that are {} mm thick and reach {} mm in are too large for a bone of {:.4g} mm. Give "
        "a smaller `cap_thickness` and `cap_depth`",
        *options.cap_thickness, *options.cap_depth, height);
  }
  return {axis, std::llround(depth), std::max<std::int64_t>(std::llround(overhang), 1)};
}

/// Extends the grid where the caps would stand out of it, and moves the seat along.
void make_room(const CapShape& shape, Mask& seat, Box& box, ScanModel& scan,
               const Context& context) {
  const int axis = shape.axis;
  Geometry grid = scan.geometry;
  const std::int64_t below = std::max<std::int64_t>(shape.overhang - box.low[axis], 0);
  grid.shape[axis] = below + std::max(grid.shape[axis], box.high[axis] + shape.overhang);
  if (grid.shape == scan.geometry.shape) return;
  grid.origin = grid.origin - below * grid.sides()[axis] * grid.axes[axis];
  seat = transferred(seat, scan.geometry, grid);
  box.low[axis] += below;
  box.high[axis] += below;
  move_to_grid(scan, grid, context);
}

/// A vertebra's processes reach past its body, and caps on them would measure something else.
void require_endplates(const EndCaps& caps, const Mask& seat, const Box& box) {
  std::vector<std::int64_t> counts = count_slices(seat, caps.axis);
  const std::span slices(counts.data() + box.low[caps.axis], box.extent(caps.axis));
  std::ranges::sort(slices);
  const std::int64_t typical = slices[slices.size() / 2];
  if (2 * std::ranges::min(caps.contacts) >= typical) return;
  throw InputError(
      "the caps touch {} and {} voxels, against {} in a typical slice, so they do not rest on the "
      "endplates. Name the vertebral body's label in `regions` with `cap_labels`, and give "
      "`load_direction` if it is tilted",
      caps.contacts[0], caps.contacts[1], typical);
}

EndCapRecord cap_record(const EndCaps& caps, const CapShape& shape, const ScanModel& scan) {
  const Vector3& sides = scan.model.voxel_size;
  const double side = sides[caps.axis];
  const double face = sides[0] * sides[1] * sides[2] / side;
  return {.modulus = scan.recipe.cap_modulus,
          .poisson = kCapPoisson,
          .thickness = side * (shape.depth + shape.overhang),
          .depth = side * shape.depth,
          .contact_bottom = face * caps.contacts[0],
          .contact_top = face * caps.contacts[1],
          .voxels = caps.voxels.count(),
          .cut_voxels = caps.cut_voxels};
}

void add_caps(const EndOptions& options, int axis, ScanModel& scan, const Context& context) {
  require_labels(scan, options.cap_labels, "`cap_labels`", context.monitor);
  Mask seat = scan.model.bone;
  if (!options.cap_labels.empty()) {
    intersect(seat, voxels_with(*scan.regions, options.cap_labels, context.monitor));
  }
  Box box = keep_main_pieces(seat);
  const CapShape shape = cap_shape(options, axis, box, scan.model.voxel_size[axis]);
  make_room(shape, seat, box, scan, context);
  const auto caps =
      std::make_shared<const EndCaps>(add_end_caps(scan.model.bone, seat, box, shape));
  if (scan.record.preset && scan.record.preset->name == "spine")
    require_endplates(*caps, seat, box);
  scan.recipe.caps = caps;
  scan.recipe.cap_modulus = options.cap_modulus;
  scan.recipe.cap_material = material_index(scan.model.materials, isotropic(kCapPoisson));
  if (scan.regions) scan.regions = std::make_shared<CappedRegions>(scan.regions, caps);
  scan.record.end_caps = cap_record(*caps, shape, scan);
}

}  // namespace

ShaftEnd find_shaft_end(const EndOptions& options, int axis, ScanModel& scan) {
  const std::optional<Face> face =
      find_cut_face(scan.model.bone, scan.model.voxel_size, direction_of(options, axis));
  if (!face) {
    throw InputError(
        "a sideways fall holds the shaft where it is cut off flat, and no such cut lies over 45 "
        "degrees from the load. Give `load_direction` from the trochanter to the head, and cut a "
        "whole femur with `crop`");
  }
  scan.record.shaft_end = fmt::format("{} {}", face->is_high ? "high" : "low", "xyz"[face->axis]);
  return [face = *face, scanned = scan.geometry](const Geometry& grid) {
    return [=](const Index3& node) {
      const Vector3 point = grid.position({node[0] - 0.5, node[1] - 0.5, node[2] - 0.5});
      const double above = scanned.index_of(point)[face.axis] + 0.5 - face.nodes;
      const double inside = (face.is_high ? -above : above) * scanned.sides()[face.axis];
      return inside < std::ranges::min(grid.sides()) / 2;
    };
  };
}

std::int64_t prepare_ends(const EndOptions& options, int axis, ScanModel& scan,
                          const Context& context) {
  check_caps(options);
  if (!options.end_caps && options.load_direction.empty()) return 0;
  const CellRecipe& recipe = scan.recipe;
  if (!scan.preparation) {
    throw InputError("`end_caps` and `load_direction` apply to scans, not to finished models");
  }
  turn(direction_of(options, axis), axis, scan, context);
  if (options.end_caps) add_caps(options, axis, scan, context);
  follow_recipe(scan, context.monitor);
  return recipe.caps ? recipe.caps->cut_voxels : 0;
}

}  // namespace voxphys::physics::bone
