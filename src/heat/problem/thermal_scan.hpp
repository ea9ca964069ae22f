// A scan on its way to a thermal model: first its labels are found, then they get materials, and
// then conditions.hpp adds the boundaries and the sources.
#pragma once

#include <map>

#include "heat/voxel/mesh.hpp"

namespace voxphys::physics::heat {

using MaterialsByLabel = std::map<double, ThermalMaterial>;

/// The arterial blood of Pennes's equation, in C, kg/m3 and J/(kg K).
struct Blood {
  double temperature, density, specific_heat;
};

/// It cannot be copied or moved, because its mesh refers to its model.
struct ThermalScan {
  /// The source must have a voxel size.
  explicit ThermalScan(std::shared_ptr<VolumeSource> source);
  ThermalScan(const ThermalScan&) = delete;
  ThermalScan& operator=(const ThermalScan&) = delete;

  /// Takes the scan's values as its labels. The body is what is not 0.
  void find_labels(Monitor& monitor);
  /// Takes a body that was found elsewhere, and the labels that its voxels have in the scan.
  void set_body(Mask body, std::vector<double> body_labels);
  /// Replaces the scan's values by the label 1 in the body and the label 0 outside it.
  void set_thresholded_body(Mask body);

  /// Gives the whole body one material.
  void set_material(const ThermalMaterial& material);
  /// The body becomes the labels that conduct. Every label but 0 needs a material.
  void set_materials(const MaterialsByLabel& table, Monitor& monitor);
  /// Gives this temperature to the materials that have no initial one. Throws an InputError if any
  /// is then left without one, or has no heat capacity.
  void set_initial_temperature(std::optional<double> temperature);
  /// Throws an InputError if a material is perfused and there is no blood.
  void set_blood(const std::optional<Blood>& blood);

  /// Converts a point to voxels from the scan's lowest corner.
  Vector3 voxel_position(const Vector3& point, Coordinates coordinates) const;
  /// Sets the result's counts, voxel size and materials.
  void describe_model(HeatResult& result) const;
  /// Lets go of all that the fields of a solution do not need: the scan's voxels, the conditions
  /// and the multigrid's levels.
  void release_inputs();

  VoxelModel model;
  Geometry geometry;
  /// The labels that voxels have, with or without a material, in rising order.
  std::vector<double> labels;
  /// The voxels that a mask leaves, or null if there is no mask.
  std::shared_ptr<const Mask> region;
  /// A solve builds it, once the body is final.
  std::optional<VoxelMesh> mesh;
};

}  // namespace voxphys::physics::heat
