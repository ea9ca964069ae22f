// A bone model on a device: set up once, and solved for one load case after another.
#pragma once

#include "bone/elastic/solver.hpp"
#include "core/timer.hpp"
#include "voxphys/bone.hpp"

namespace voxphys::physics::bone {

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
  /// The box around the set voxels.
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

struct MemoryNeed {
  /// For the whole model: on the CPU alone, or on another device and beside it.
  double cpu_bytes, device_bytes, host_bytes;
};

MemoryNeed estimate_memory(const Model& model, const Method& method);

enum class Start {
  /// The load case's own.
  kFirstGuess,
  /// The last solution if there is one, as far as it suits the load.
  kLastSolution,
};

/// The model and the device must outlive it.
class Analysis {
 public:
  Analysis(const Model& model, const Method& method, Device& device, Communicator& ranks,
           Monitor& monitor);

  /// The load case is in mm and N, and the result's energy in N mm.
  Convergence solve(const LoadCase& load, const Accuracy& accuracy,
                    Start start = Start::kFirstGuess);

  /// Takes over the model's present moduli. The last solution remains as a start, and the coarse
  /// levels remain while the moduli are near enough to those that they were made for.
  void update_properties();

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
  Device& device() const { return device_; }
  Communicator& ranks() const { return ranks_; }
  Precision precision() const { return engine_->precision(); }

 private:
  /// Gives the grid its scales, still in MPa.
  void read_properties();
  void scale_by(double modulus);
  void build_levels();
  void balance_kinds();
  Array<double> read_nodes(const Vector& vector, double unit) const;
  void start_solver(Precision precision);

  const Model& model_;
  Device& device_;
  Communicator& ranks_;
  Monitor& monitor_;
  VoxelGrid grid_;
  bool has_levels_;
  std::deque<Level> coarse_;
  /// The scales that the coarse levels were made for, if the grid has had others since. It is empty
  /// if all were 1.
  std::optional<Array<float>> coarsened_scales_;
  /// The solver's units.
  double length_;
  double modulus_;
  CellMaterials materials_;
  Conditioning conditioning_;
  Array<std::uint8_t> excluded_;
  std::optional<Engine> engine_;
  std::optional<Solver> solver_;
  /// It has no iterations while there is no solution.
  Experience experience_;
  /// The last solution, if the solver that found it has been replaced.
  std::optional<Vector> carried_;
};

}  // namespace voxphys::physics::bone
