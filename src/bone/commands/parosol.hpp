// voxphys parosol: ParOSol's flags, input and output.
#pragma once

#include "bone/elastic/residual.hpp"
#include "bone/model/specimen.hpp"
#include "job/facts.hpp"

namespace voxphys::physics::bone {

/// The TU Wien fork has its moduli in MPa, and the build of parosol-py has them in GPa.
enum class Dialect { kAuto, kTuWien, kParosolPy };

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
  std::string file;
  std::int64_t level = 6;
  double tol = 1e-6;
  Dialect dialect = Dialect::kAuto;
  ParosolFields fields;
  bool startvector = false;
  bool extrapolation = false;
  std::vector<double> voxel_size;
  std::optional<std::int64_t> max_iterations;
  RunOptions run;
};

struct ParosolResult : Result {
  Dialect dialect = Dialect::kTuWien;
  /// The least and the largest, in MPa.
  std::array<double, 2> modulus_range{};
  Specimen specimen;
  /// In N/mm and N, if the supports are a compression test.
  std::optional<double> stiffness, force;
  Convergence convergence;
  Residual residual;
};

OptionList describe(ParosolOptions& options);
ParosolResult parosol(const ParosolOptions& options, Session& session);
void to_json(Json& json, const ParosolResult& result);

}  // namespace voxphys::physics::bone
