// Solving until the forces that are out of balance are small, which is how other solvers stop.
#pragma once

#include "bone/elastic/analysis.hpp"
#include "voxphys/parosol.hpp"

namespace voxphys::physics::bone {

/// Meets `accuracy`, and goes on until the relative residual is no larger than `tolerance`, or as
/// small as double precision allows. The residual is computed from the solution, and not carried
/// along. Throws a ConvergenceError if it stops falling before that.
std::pair<Convergence, ForceResidual> solve_to_residual(Analysis& analysis, const LoadCase& load,
                                                        Accuracy accuracy, double tolerance);

}  // namespace voxphys::physics::bone
