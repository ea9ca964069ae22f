// Shear stress on the true wall, and its indices over a cycle.
#pragma once

#include "flow/lattice/lattice.hpp"
#include "flow/vessel/vessel.hpp"
#include "surface/refine.hpp"

namespace voxphys::physics::flow {

/// The traction on each point of a wall.
struct WallLoad {
  /// The wall shear stress, as the fluid pulls: x, y and z in turn.
  std::vector<float> shear;
  std::vector<float> pressure;
};

/// Stress at the staircase's own cells does not converge. This fits a linear field to the stress in
/// the cells near each point, and takes its traction at the point, with the wall's normal.
class WallGauge {
 public:
  WallGauge(const Vessel& vessel, const CellNumbers& numbers);

  /// The vessel's wall, with its long triangles cut up.
  const Surface& wall() const { return wall_; }
  /// Each point's share of the wall, in mm^2. It is 0 where no fluid is near, and so is the load.
  const std::vector<double>& areas() const { return areas_; }

  /// Returns the load in lattice units times `scale`. `level` is added to the pressure first.
  WallLoad read(Lattice& lattice, double scale, double level) const;

 private:
  struct Term {
    /// An index into cells_.
    std::uint32_t cell;
    float weight;
  };

  Surface wall_;
  std::vector<Vector3> normals_;
  std::vector<double> areas_;
  std::vector<std::vector<Term>> terms_;
  std::vector<std::int64_t> cells_;
};

/// Adds a load to sums of four for each point: the shear's components, and its magnitude.
void add_shear(std::vector<double>& sums, const WallLoad& load, double weight);

/// They have a value for each point of the wall.
struct ShearIndices {
  /// The time-averaged wall shear stress: the mean of its magnitude.
  std::vector<float> tawss;
  /// The oscillatory shear index: 0 where the shear keeps its direction, and 1/2 where it has no
  /// mean.
  std::vector<float> osi;
};

/// Takes the sums of add_shear() over a cycle, whose weights add up to 1.
ShearIndices shear_indices(const std::vector<double>& means);

/// The magnitude of each of some vectors, whose components alternate.
std::vector<float> sizes_of(std::span<const float> vectors);

}  // namespace voxphys::physics::flow
