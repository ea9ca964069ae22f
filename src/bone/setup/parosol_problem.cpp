#include "bone/setup/parosol_problem.hpp"

#include <cmath>

#include "bone/elastic/residual.hpp"
#include "bone/setup/loading.hpp"

namespace voxphys::physics::bone {

/// A residual says little of the error in a thin structure, so the energy must meet the tolerance
/// too. Single precision would leave a true residual of about the default.
SolverOptions parosol_solver_options(const ParosolOptions& options) {
  // Rounding leaves up to the first in the energy, and an error above the second is no result.
  constexpr double kMinEnergyError = 1e-10;
  constexpr double kMaxEnergyError = 0.1;
  return {.tolerance = std::clamp(options.tol, kMinEnergyError, kMaxEnergyError),
          .max_iterations = options.max_iterations,
          .method = {.precision = Precision::kDouble}};
}

ParosolProblem::ParosolProblem(ParosolInput& input)
    : input_(input), load_(load_case(input.conditions)) {
  const auto in_void = std::ranges::count_if(input.conditions.displacements, [&](const auto& each) {
    return input.model.bone.count_around(each.node) == 0;
  });
  if (in_void > 0) {
    input.notes.push_back(
        fmt::format("{} fixed displacements touch no bone, and have no effect.", in_void));
  }
  specimen_ = keep_supported(input.model, input.conditions, Keep::kLargest, Contact::kCorner);
  if (specimen_.dropped_voxels > 0) {
    input.notes.push_back(fmt::format("{} voxels are joined to no support. Their results are 0.",
                                      specimen_.dropped_voxels));
  }
  require_load_path(input.model, input.conditions, load_);
  compression_ = find_compression(input.model, input.conditions, load_);
  if (compression_) load_ = scaled(compression_->mechanics.load, compression_->strain);
}

ParosolResult ParosolProblem::solve(Analysis& analysis, Accuracy accuracy, double residual) {
  accuracy.displacements = true;
  accuracy.deflates_slivers = true;
  const auto [convergence, left] = solve_to_residual(analysis, load_, accuracy, residual);
  if (left.relative > residual) {
    input_.notes.emplace_back(
        "The residual is above `tol`, but as small as double precision allows.");
  }
  const auto [softest, stiffest] = std::ranges::minmax(input_.cells->moduli);
  ParosolResult result{.modulus_range = {softest, stiffest},
                       .strain_energy = convergence.energy / 2,
                       .specimen = record_of(specimen_, input_.model),
                       .iterations = std::ssize(convergence.history),
                       .residual = left,
                       .estimated_error = convergence.history.back()};
  if (compression_) {
    const double displacement = std::abs(compression_->strain) * compression_->mechanics.end_motion;
    const double force = convergence.energy / displacement;
    result.force = force;
    result.stiffness = force / displacement;
  }
  return result;
}

}  // namespace voxphys::physics::bone
