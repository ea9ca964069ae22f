// The linear problem in a ParOSol file, solved to ParOSol's criterion.
#pragma once

#include "bone/io/parosol.hpp"
#include "bone/model/given_load.hpp"
#include "bone/model/specimen.hpp"
#include "voxphys/parosol.hpp"

namespace voxphys::physics::bone {

/// The solver's settings that go with ParOSol's tolerance.
SolverOptions parosol_solver_options(const ParosolOptions& options);

class ParosolProblem {
 public:
  /// Drops the voxels that are joined to no support, and gives the model its box. Pieces that hang
  /// by a corner stay, as in ParOSol. The input gets any notes, and must outlive the problem.
  explicit ParosolProblem(ParosolInput& input);

  /// Solves an analysis of the input's model until the displacements have settled and the relative
  /// residual is at most `residual`. The result's dialect is left to the caller.
  ParosolResult solve(Analysis& analysis, Accuracy accuracy, double residual);

 private:
  ParosolInput& input_;
  LoadCase load_;
  Specimen specimen_;
  std::optional<Compression> compression_;
};

}  // namespace voxphys::physics::bone
