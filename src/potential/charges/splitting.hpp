// Ewald's splitting, 1 / r = erf(a r) / r + erfc(a r) / r: the first part goes on a mesh, and the
// second is summed over the pairs within a cut-off.
#pragma once

#include "voxphys/potential.hpp"

namespace voxphys::physics::potential {

#include "potential/charges/charge_records.h"

/// Lengths are in steps of the mesh.
struct Splitting {
  /// For an error in the forces on disordered charges, relative to their root mean square. The
  /// method is the FFT or the multigrid.
  Splitting(PoissonMethod mesh_method, double wanted_error);

  Screen screen(double spacing) const;
  /// The nodes that a mesh needs beyond the charges on each side.
  std::int64_t padding() const;

  PoissonMethod method;
  double error;
  /// Ewald's splitting parameter a.
  double rate;
  double cutoff;

 private:
  Screen unit_screen_{};
};

}  // namespace voxphys::physics::potential
