// Pennes's equation on the voxels of a scan, in SI units with temperatures in C:
//
//   rho c dT/dt = div(k grad T) + rho_b c_b w (T_b - T) + Q
#pragma once

#include "heat/voxel/voxel_course.hpp"
#include "heat/voxel/voxel_material.hpp"
#include "heat/voxel/voxel_site.hpp"
#include "image/components.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// A held temperature, or else a film and a flux into the body.
struct HeatBoundary {
  /// As the user gave it.
  std::string text;
  HeatSite site;
  std::optional<double> temperature = {};
  double film = 0;
  double ambient = 0;
  double flux = 0;
  /// A factor on the temperature, the ambient temperature and the flux.
  TimeCourse course = {};
};

/// Its strength times its voxels, its Gaussian and its image, where it has them.
struct HeatSource {
  enum Measure { kPerVolume, kPerMass, kTotal };

  std::string text;
  Measure measure = kPerVolume;
  double strength = 1;
  std::shared_ptr<const Mask> voxels = {};
  /// In voxels from the scan's lowest corner. Along an axis whose sigma is 0 it is uniform.
  Vector3 centre{}, sigmas{};
  std::shared_ptr<VolumeSource> image = {};
  TimeCourse course = {};
};

struct VoxelModel {
  Mask body;
  /// Holds the body.
  Box box;
  /// In m.
  Vector3 sides{};
  /// By rising label.
  std::vector<ThermalMaterial> materials;
  /// Needed if there are several materials.
  std::shared_ptr<VolumeSource> labels;
  double blood_temperature = 0;
  /// rho_b c_b
  double blood_capacity = 0;
  /// Where two hold one node, the later does.
  std::vector<HeatBoundary> boundaries;
  std::vector<HeatSource> sources;

  double voxel_volume() const { return sides[0] * sides[1] * sides[2]; }
  /// The greatest conductivity over the least.
  double contrast() const;
  /// The conduction across a voxel over the weakest film or perfusion, or 0 without either.
  double exchange_contrast() const;
  /// What a node conducts to its neighbours for each kelvin, per volume and conductivity.
  double reach() const {
    return 2 / (sides[0] * sides[0]) + 2 / (sides[1] * sides[1]) + 2 / (sides[2] * sides[2]);
  }
};

/// The longest explicit step inside the material that is quickest to conduct. No node between
/// materials needs a shorter one, unless it has a film.
double bulk_stable_step(const VoxelModel& model);

/// The least box around the set voxels.
Box box_around(const Mask& mask);

/// Removes the pieces that nothing holds or cools, and so have no steady temperature. Returns how
/// many voxels they had.
std::int64_t drop_floating_pieces(VoxelModel& model, Monitor& monitor);

}  // namespace voxphys
