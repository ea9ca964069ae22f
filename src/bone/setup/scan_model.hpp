// From a scan and the options on its material to a model.
#pragma once

#include <cmath>

#include "bone/model/conditions.hpp"
#include "bone/model/soft_fill.hpp"
#include "core/range.hpp"
#include "voxphys/bone.hpp"

namespace voxphys::physics::bone {

struct EndCaps;

/// In MPa. Diamond has 1.2e6, so a greater modulus was meant in Pa or kPa.
constexpr Range kModulusRange{
    .low = 0,
    .high = 2e6,
    .excludes_low = true,
    .hint = "A modulus is positive and in MPa, unless its unit is written"};

/// What the preparation of a model is told of the job that it serves.
struct Context {
  Monitor& monitor;
  /// The processes on this machine, each of which holds its own copy of a volume.
  int copies;
};

/// What the model's `properties` are made from.
struct CellRecipe {
  /// On the model's grid. Null if all bone has the model's modulus.
  std::shared_ptr<VolumeSource> values;
  /// From each cell's value to its modulus and material.
  std::function<CellProperties(Array<float>)> convert;
  /// The labels of the regions that the failure criterion leaves out.
  std::vector<double> excluded_labels;
  /// May be null.
  std::shared_ptr<const EndCaps> caps;
  double cap_modulus = 0;
  std::uint16_t cap_material = 0;
  /// A material is tied to the scan's axes.
  bool is_orthotropic = false;
  /// The modulus alone that `convert` gives one value.
  ModulusOf modulus_of;
  /// In MPa. Softer cells are fill, such as marrow, which neither fails nor makes an end.
  float fill_limit = 0;
  /// The user's own limit, which takes the place of the one that settle_fill() would find.
  std::optional<double> given_fill_limit = {};
  /// The greatest modulus in MPa of the labels that are not excluded. If that is fill, nothing else
  /// is left to fail.
  float stiffest_counted = HUGE_VALF;
  /// How many voxels have each modulus. It is empty if all have the same, or if that is not known.
  ModulusCensus census = {};
  /// Once the moduli have been replaced in a model of several materials, this still gives each
  /// cell's material, from `first_values` or, in a finished model, from nothing.
  std::function<Array<std::uint16_t>(const VoxelGrid&, VolumeSource*, Monitor&)> materials_of = {};
  std::shared_ptr<VolumeSource> first_values = {};

  bool excludes_cells() const { return caps || !excluded_labels.empty() || fill_limit > 0; }
};

struct ScanModel {
  /// It has all of the bone, and no box yet.
  Model model;
  Geometry geometry;
  double volume_fraction = 0;
  std::optional<double> threshold;
  /// Labels on the same grid: those of `regions`, or the scan's own if it has several. May be null.
  std::shared_ptr<VolumeSource> regions;
  /// The supports and loads that the file brings with it.
  std::optional<Conditions> conditions;
  CellRecipe recipe = {};
  /// The voxels of `mask`, on the same grid. May be null.
  std::shared_ptr<const Mask> mask = {};
  /// How the scan was prepared. Empty for a finished model.
  std::optional<ScanOptions> preparation = {};
  /// Nothing is trimmed from the ends, or from the box that is homogenised.
  bool takes_ends_as_is = false;
  ModelRecord record = {};
  /// What a result should say, until a run takes it over.
  std::vector<std::string> notes = {};

  void add_notes(const std::vector<std::string>& more) {
    notes.insert(notes.end(), more.begin(), more.end());
  }
};

ScanModel read_scan_model(const ModelOptions& options, const Context& context);

/// Makes the model's `properties` from the recipe and the regions as they are now.
void follow_recipe(ScanModel& scan, Monitor& monitor);

/// Whether the census of the moduli, the load or the accuracy show, before there is a grid, that a
/// solve will need double precision.
bool ends_in_double(const ScanModel& scan, const Accuracy& accuracy, bool has_forces);

/// The index of the material in the list, to which it is added if it is new.
std::uint16_t material_index(std::vector<Elasticity>& materials, const Elasticity& material);

/// Throws an InputError that names the setting unless some bone has each of the regions' labels.
void require_labels(const ScanModel& scan, const std::vector<double>& labels,
                    std::string_view setting, Monitor& monitor);

}  // namespace voxphys::physics::bone
