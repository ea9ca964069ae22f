// A bone model on a device: set up once, and solved for one load case after another.
#pragma once

#include "bone/elastic/solver.hpp"
#include "core/timer.hpp"

namespace voxphys {

#include "bone/elastic/quantity.h"

/// A softer cell counts as this share of the stiffest, which keeps its weight within a float.
constexpr float kLeastScale = 1e-20F;

/// An entry for each cell of a grid.
struct CellProperties {
  /// In MPa: the factor on the cell's material.
  Array<float> moduli;
  /// Indices of the model's materials. Empty if it has one.
  Array<std::uint16_t> materials = {};
  /// Not zero for cells that the failure criterion leaves out, such as end caps. May be empty.
  Array<std::uint8_t> excluded = {};
};

struct Model {
  Mask bone;
  /// Of the set voxels.
  Box box;
  Vector3 voxel_size{};
  /// Each for a modulus of 1.
  std::vector<Elasticity> materials;
  /// In MPa, for all voxels unless there are `properties`.
  double modulus = 0;
  std::function<CellProperties(const VoxelGrid&)> properties = {};
  /// Opposite faces of the box have the same nodes.
  bool periodic = false;
};

enum class PreconditionerKind { kMultigrid, kJacobi };

struct Method {
  PreconditionerKind preconditioner = PreconditionerKind::kMultigrid;
  /// Single precision gives way to double where it cannot reach the tolerance.
  Precision precision = Precision::kSingle;
};

struct MemoryNeed {
  /// For the whole model: on the CPU alone, or on another device and beside it.
  double cpu_bytes, device_bytes, host_bytes;
};

MemoryNeed estimate_memory(const Model& model, const Method& method);

/// The model and the device must outlive it.
class Analysis {
 public:
  Analysis(const Model& model, const Method& method, Device& device, Communicator& ranks,
           Monitor& monitor);

  /// The load case is in mm and N, and the result's energy in N mm.
  Convergence solve(const LoadCase& load, const Accuracy& accuracy);

  /// One of bone/elastic/quantity.h for each of the grid's cells, in mm or MPa, for `factor` times
  /// the load.
  Array<float> field(std::uint32_t quantity, double factor = 1);

  /// Three values for each of the grid's nodes: in mm, and in N.
  Array<double> nodal_displacements();
  Array<double> nodal_forces();

  /// The effective strain that a share of the elements exceeds, of those that are not excluded.
  double strain_exceeded_by(double share);

  /// The solver and its units of length and modulus, in mm and MPa.
  Solver& solver() { return *solver_; }
  double length_unit() const { return length_; }
  double modulus_unit() const { return modulus_; }
  /// The load case in those units. It refers to `load`.
  LoadCase in_solver_units(const LoadCase& load) const;

  const Model& model() const { return model_; }
  const VoxelGrid& grid() const { return grid_; }
  Communicator& ranks() const { return ranks_; }
  Precision precision() const { return engine_->precision(); }

 private:
  void set_properties();
  void balance_kinds();
  Array<double> read_nodes(const Vector& vector, double unit) const;
  void start_solver(Precision precision);

  const Model& model_;
  Device& device_;
  Communicator& ranks_;
  Monitor& monitor_;
  VoxelGrid grid_;
  std::deque<Level> coarse_;
  /// The solver's units.
  double length_;
  double modulus_;
  CellMaterials materials_;
  Conditioning conditioning_;
  Array<std::uint8_t> excluded_;
  std::optional<Engine> engine_;
  std::optional<Solver> solver_;
};

}  // namespace voxphys
