// What the solvers of Poisson's equation in open space are asked for.
#pragma once

#include "voxphys/error.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// The energy of two elementary charges one angstrom apart in vacuum, in kJ/mol.
constexpr double kCoulombKjPerMol = 1389.35457644;

/// No charge, density or length may be larger, so that their products stay finite.
constexpr double kLargestValue = 1e30;

enum class PoissonMethod { kAuto, kMultigrid, kFft, kDirect };

constexpr std::array<const char*, 4> kPoissonMethodNames{"auto", "multigrid", "fft", "direct"};

struct PoissonSettings {
  static constexpr double kTightest = 1e-9;
  static constexpr double kLoosest = 0.1;

  PoissonMethod method = PoissonMethod::kAuto;
  /// A relative error. Each solver says of what.
  double tolerance = 1e-5;
  /// Of the multigrid on a density: 2 is the 7-point stencil, and 4 and 6 the compact one.
  int order = 6;
  /// A charge q has the potential coulomb_constant * q / r. This one is for angstroms, elementary
  /// charges and kJ/mol; 1 gives Gaussian units.
  double coulomb_constant = kCoulombKjPerMol;

  /// Throws an InputError for a value out of range.
  void validate() const {
    if (!(tolerance >= kTightest && tolerance <= kLoosest)) {
      throw InputError("--tolerance must lie between {} and {}", kTightest, kLoosest);
    }
    if (order != 2 && order != 4 && order != 6) throw InputError("--order must be 2, 4 or 6");
    if (!(coulomb_constant > 1 / kLargestValue && coulomb_constant < kLargestValue)) {
      throw InputError("Coulomb's constant must be positive and finite");
    }
  }
};

/// Evenly spaced points. Their values run x fastest, then y, then z.
struct PointGrid {
  Index3 shape{};
  Vector3 spacing{};

  std::int64_t points() const { return shape[0] * shape[1] * shape[2]; }
  double cell_volume() const { return spacing[0] * spacing[1] * spacing[2]; }
};

}  // namespace voxphys
