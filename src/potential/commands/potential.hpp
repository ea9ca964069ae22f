// voxphys potential: electrostatics of a density or of point charges, in open space.
#pragma once

#include "job/facts.hpp"
#include "potential/charges/charge_solver.hpp"
#include "potential/density/grid_method.hpp"

namespace voxphys {

enum class DensityUnit { kAuto, kAngstrom, kBohr, kNanometre, kMillimetre, kVoxel, kSi };
enum class MapUnit { kAuto, kVolt, kThermal, kKilojoule, kHartree, kGaussian };
enum class MapFormat { kAuto, kCube, kOpenDx, kNiftiGz, kNifti, kMetaImage, kNrrd, kNone };

inline constexpr std::array kMapUnitNames{"auto", "V", "kT/e", "kJ/mol/e", "hartree/e", "e/A"};
inline constexpr std::array kMapFormatNames{"auto", "cube", "dx",   "nii.gz",
                                            "nii",  "mha",  "nrrd", "none"};

/// The kJ/mol of an elementary charge at one volt.
constexpr double kVoltInKjPerMol = 96.4853321233;

struct PotentialOptions {
  Scan charges;
  PoissonMethod method = PoissonMethod::kAuto;
  double tolerance = 1e-5;

  Defaulted<std::int64_t> order = by_default<std::int64_t>(6);
  DensityUnit density_unit = DensityUnit::kAuto;
  double density_scale = 1;
  std::vector<double> voxel_size;

  MapFormat map_format = MapFormat::kAuto;
  MapUnit map_unit = MapUnit::kAuto;
  /// In angstroms.
  std::optional<double> map_spacing;
  double map_margin = 10;

  RunOptions run;

  PoissonSettings settings() const;
};

/// Lengths are in angstroms, charges in elementary charges and energies in kJ/mol.
struct PotentialResult : Result {
  struct OfCharges {
    ChargeSolution solution;
    /// For each charge, in the file's order.
    std::vector<double> potentials;
    std::vector<Vector3> forces;
  };
  struct OfDensity {
    GridSolution solution;
    PoissonMethod method;
    PointGrid grid;
    double lowest_potential, highest_potential;
  };

  std::variant<OfCharges, OfDensity> found;
  double net_charge = 0;
  /// Of the potential's map, if one was made.
  std::optional<std::string> map_unit;
};

OptionList describe(PotentialOptions& options);
PotentialResult potential(const PotentialOptions& options, Session& session);
void to_json(Json& json, const PotentialResult& result);
Command potential_command();

}  // namespace voxphys
