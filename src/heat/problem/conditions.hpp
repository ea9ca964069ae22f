// Boundary conditions and heat sources as a user states them: by label and by position.
#pragma once

#include "heat/problem/thermal_scan.hpp"

namespace voxphys::physics::heat {

struct BoundaryCondition {
  /// The masks of its site are still null. They follow from the labels below.
  HeatBoundary boundary;
  /// If there are any, it acts only on the voxels of these labels.
  std::vector<double> labels = {};
  /// For a site of the kind kTowards, these are the labels of the empty voxels that it faces.
  std::vector<double> towards = {};
};

struct VolumeHeating {
  /// Its voxels, its Gaussian and its image are still unset. They follow from the members below.
  HeatSource source;
  /// If there are any, it heats only the voxels of these labels.
  std::vector<double> labels = {};
  /// The centre of a Gaussian, and its standard deviations in mm. It is uniform where one is 0.
  Vector3 centre{}, sigmas{};
  bool uses_image = false;
};

struct Conditions {
  std::vector<BoundaryCondition> boundaries;
  std::vector<VolumeHeating> sources;
  /// The centres of the sources are given in these.
  Coordinates coordinates = Coordinates::kBox;
};

/// Adds the conditions to a scan that has its materials. `image` lies on the scan's grid, and may
/// be null if no source uses it. Throws an InputError that names a condition which does not fit.
void add_conditions(ThermalScan& scan, const Conditions& conditions,
                    const std::shared_ptr<VolumeSource>& image, Monitor& monitor);

}  // namespace voxphys::physics::heat
