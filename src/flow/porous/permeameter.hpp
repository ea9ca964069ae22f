// Darcy's permeability of a pore space along one axis, in physical units.
#pragma once

#include "flow/porous/seepage.hpp"

namespace voxphys::physics::flow {

struct PoreSpace {
  Mask pores;
  /// The voxels of the box, or of the mask if there is one.
  std::int64_t specimen_voxels = 0;

  double porosity() const { return 1.0 * pores.count() / specimen_voxels; }
};

/// The side of a voxel in mm. Throws an InputError unless the voxels are cubes.
double cubic_side(const Geometry& geometry);

/// The flow along one axis, in the pores that carry it.
struct AxisFields {
  int axis = 0;
  Mask pores;
  SeepageFields values;
};

/// Every call is collective.
class Permeameter {
 public:
  /// Finds the pores that percolate, and sets up their lattice. `voxel_size` is in mm. The device
  /// and the ranks must outlive this object.
  Permeameter(const PoreSpace& space, double voxel_size, int axis, const SeepageSettings& settings,
              Device& device, Communicator& ranks);

  bool percolates() const { return seepage_.has_value(); }
  /// Throws a ConvergenceError if the flow does not become steady.
  AxisPermeability measure(Monitor& monitor);
  /// Follows measure() if the pores percolate, and frees the lattice.
  AxisFields take_fields(Monitor& monitor);

 private:
  Mask open_pores_;
  double voxel_size_;
  AxisPermeability result_;
  std::optional<Seepage> seepage_;
};

}  // namespace voxphys::physics::flow
