// A stand-in for the micro-FE solver ParOSol, with its flags, its input and its output.
// docs/switching.md describes them. Lengths are in mm, forces in N, and moduli in MPa.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "voxphys/bone.hpp"

namespace VOXPHYS_API voxphys {

/// The TU Wien fork has its moduli in MPa, and the build of parosol-py has them in GPa. Their
/// output tables differ too.
enum class ParosolDialect { kAuto, kTuWien, kParosolPy };

/// The output flags of parosol-py's build.
struct ParosolFields {
  bool energy_density = false;
  bool effective_strain = false;
  bool von_mises = false;
  bool deviatoric_strain = false;
  bool volumetric_strain = false;
  bool strain = false;
  bool stress = false;
  bool drucker_prager_stress = false;
  bool drucker_prager_strain = false;

  bool operator==(const ParosolFields&) const = default;
};

struct ParosolOptions {
  /// The path of the HDF5 file, into which the results are written.
  std::string file;
  /// It has no effect, and neither have `startvector` and `extrapolation`.
  std::int64_t level = 6;
  /// The 2-norm of the residual over its first value. The energy gets this accuracy too.
  double tol = 1e-6;
  ParosolDialect dialect = ParosolDialect::kAuto;
  ParosolFields fields;
  bool startvector = false;
  bool extrapolation = false;
  /// One value, or those for x, y and z. They override the file's.
  std::vector<double> voxel_size;
  std::optional<std::int64_t> max_iterations;
  RunOptions run;
};

/// The forces that are out of balance.
struct ForceResidual {
  /// The 2-norm of f - K u over the directions without a Dirichlet condition.
  double absolute = 0;
  /// The same over its value for a displacement that is zero wherever it is not prescribed.
  double relative = 0;
};

struct ParosolResult : Result {
  ParosolDialect dialect = ParosolDialect::kTuWien;
  /// The minimum and the maximum.
  std::array<double, 2> modulus_range{};
  /// They are empty unless the supports are those of a compression test.
  std::optional<double> stiffness = {}, force = {};
  /// In N mm.
  double strain_energy = 0;
  SpecimenRecord specimen = {};
  std::int64_t iterations = 0;
  ForceResidual residual = {};
  /// The solver's relative error in the energy.
  double estimated_error = 0;
};

/// Solves a ParOSol file, and replaces its groups /Mesh and /Solution.
ParosolResult parosol(const ParosolOptions& options, Session& session = quiet_session());

}  // namespace VOXPHYS_API voxphys
