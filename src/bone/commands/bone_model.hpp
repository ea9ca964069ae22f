// From a scan and the options on its material to a model.
#pragma once

#include <cmath>

#include "bone/commands/bone_law.hpp"
#include "bone/model/conditions.hpp"
#include "bone/model/soft_fill.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct EndCaps;

/// In MPa. Diamond has 1.2e6, so a greater modulus was meant in Pa or kPa.
constexpr Range kModulusRange{
    .low = 0,
    .high = 2e6,
    .excludes_low = true,
    .hint = "A modulus is positive and in MPa, unless its unit is written"};

struct ModelOptions {
  ScanOptions scan;
  std::optional<double> modulus;
  bool modulus_image = false;
  Defaulted<double> poisson = by_default(0.3);
  std::optional<std::string> materials;
  LawOptions law;
  std::optional<std::string> preset;
  std::optional<Scan> regions;
  std::vector<double> exclude_labels;
  std::optional<double> soft_fill;
  /// Its only value is "as-is".
  std::optional<std::string> ends;
};

OptionList describe(ModelOptions& options);

/// What the model's `properties` are made from.
struct CellRecipe {
  /// On the model's grid. Null if all bone has the model's modulus.
  std::shared_ptr<VolumeSource> values;
  /// From each cell's value to its modulus and material.
  std::function<CellProperties(Array<float>)> convert;
  /// Those of the regions that the failure criterion leaves out.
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
  /// What the moduli alone allow, from which settle_fill() takes the limit.
  FillLimits fill_candidates = {};
  /// In MPa, of the labels that are not excluded. If it is fill, nothing else is left to fail.
  float stiffest_counted = HUGE_VALF;

  bool excludes_cells() const { return caps || !excluded_labels.empty() || fill_limit > 0; }
};

struct ScanModel {
  /// It has all of the bone, and no box yet.
  Model model;
  Geometry geometry;
  double volume_fraction = 0;
  std::optional<double> threshold;
  /// Labels on the same grid: those of --regions, or the scan's own if it has several. May be null.
  std::shared_ptr<VolumeSource> regions;
  /// Those that the file brings with it.
  std::optional<Conditions> conditions;
  CellRecipe recipe = {};
  std::optional<std::string> preset = {};
  /// The voxels of --mask, on the same grid. May be null.
  std::shared_ptr<const Mask> mask = {};
  /// How the scan was prepared. Empty for a finished model.
  std::optional<ScanOptions> preparation = {};
  /// Nothing is trimmed from the ends, or from the box that is homogenised.
  bool takes_ends_as_is = false;
};

ScanModel read_model(const ModelOptions& options, JobRun& run);

/// Makes the model's `properties` from the recipe and the regions as they are now.
void follow_recipe(ScanModel& scan, Monitor& monitor);

/// The index of the material in the list, to which it is added if it is new.
std::uint16_t material_index(std::vector<Elasticity>& materials, const Elasticity& material);

/// Throws an InputError that names the flag unless some bone has each of the regions' labels.
void require_labels(const ScanModel& scan, const std::vector<double>& labels, std::string_view flag,
                    Monitor& monitor);

}  // namespace voxphys
