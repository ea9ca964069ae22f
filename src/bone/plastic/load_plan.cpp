#include "bone/plastic/load_plan.hpp"

#include <cmath>

namespace voxphys::physics::bone {
namespace {

/// A test gives up on reaching a load at this strain, well past the failure of any bone.
constexpr double kMaxStrainForLoad = 0.05;

/// The farthest that the load case moves a node that it holds, in mm.
double max_prescribed_displacement(const Analysis& analysis, const LoadCase& load) {
  double farthest = 0;
  for (std::uint32_t tile = 0; tile < analysis.grid().level.tile_count(); ++tile) {
    analysis.grid().visit_nodes(tile, [&](std::uint32_t /*node*/, const Index3& node) {
      if (load.fixed(node) == Vector3{}) return;
      const auto [x, y, z] = load.displacement(node);
      farthest = std::max(farthest, std::hypot(x, y, z));
    });
  }
  return analysis.ranks().reduced(farthest, Reduction::kMax);
}

/// The displacements of the load case as it stands, and at a strain of 1.
std::pair<double, double> reference_displacements(const Analysis& analysis,
                                                  const MechanicalTest& mechanics, Test test,
                                                  int axis) {
  const double ends = mechanics.end_motion;
  if (ends != 0 && !is_rotation(test)) return {ends, ends};
  const Model& model = analysis.model();
  const double height = model.voxel_size[axis] * model.box.extent(axis);
  const double motion = max_prescribed_displacement(analysis, mechanics.load);
  if (ends == 0) return {motion, height};
  // Bending turns both ends, each by half of the angle.
  return {ends, height / (test == Test::kBending ? 2 * motion : motion)};
}

}  // namespace

void require_valid_steps(const PlasticityOptions& options) {
  if (options.steps && (options.loading.force || options.loading.moment)) {
    throw InputError("`steps` divides a deformation, and does not go with `force` or `moment`");
  }
}

void require_prescribed_displacements(const LoadCase& load) {
  if (load.force) {
    throw InputError(
        "plasticity moves supports and takes no loads, since no force can pass the "
        "ultimate load. Give a displacement, as in `support` 'z=40 uz=-0.1'");
  }
}

LoadPlan plan_load(const Analysis& analysis, const Loading& loading, double energy,
                   const PlasticityOptions& options, const Accuracy& accuracy) {
  const auto [solved, gauge] =
      reference_displacements(analysis, loading.mechanics, loading.test, loading.axis);
  const auto target = options.loading.force ? options.loading.force : options.loading.moment;
  return {.solved_displacement = std::copysign(solved, target.value_or(loading.amplitude)),
          .stiffness = energy / (solved * solved),
          .displacement = target ? kMaxStrainForLoad * gauge : std::abs(loading.amplitude) * solved,
          .load = target ? std::optional(std::abs(*target)) : std::nullopt,
          .steps = options.steps,
          .gauge = gauge,
          .offset = options.yield_offset * gauge,
          .tolerance = accuracy.tolerance,
          .max_iterations = accuracy.max_iterations};
}

}  // namespace voxphys::physics::bone
