#include "bone/commands/bone_model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bone/commands/bone_materials.hpp"
#include "bone/commands/bone_n88model.hpp"
#include "bone/commands/bone_presets.hpp"
#include "bone/model/end_caps.hpp"
#include "engine/grid/transport.hpp"
#include "image/label_sets.hpp"

namespace voxphys {
namespace {

void check_material(const ModelOptions& options) {
  const std::pair<const char*, bool> ways[] = {{"--modulus", options.modulus.has_value()},
                                               {"--modulus-image", options.modulus_image},
                                               {"--materials", options.materials.has_value()},
                                               {"--density-law", !options.law.density_law.empty()},
                                               {"--homminga", !options.law.homminga.empty()},
                                               {"--preset", options.preset.has_value()}};
  std::vector<const char*> all;
  std::vector<const char*> given;
  for (const auto& [flag, is_given] : ways) {
    all.push_back(flag);
    if (is_given) given.push_back(flag);
  }
  if (given.empty()) throw InputError("give the material by one of {}", fmt::join(all, ", "));
  if (given.size() > 1) {
    throw InputError("give the material in one way, not by {}", fmt::join(given, " and "));
  }
  if (options.materials && options.poisson.given()) {
    throw InputError("--poisson does not go with --materials, whose table has the ratios");
  }
  if (options.preset && (!options.law.ash.empty() || options.law.modulus_floor)) {
    throw InputError("--ash and --modulus-floor do not go with --preset. Give --density-law");
  }
}

ModelOptions with_preset(ModelOptions options, Facts& facts) {
  if (!options.preset) return options;
  const Preset& preset = find_preset(*options.preset);
  facts.push_back({"/preset/name", preset.name});
  facts.push_back({"/preset/source", preset.source});
  const OptionList before = frozen(describe(options));
  options.modulus = preset.modulus;
  options.law.density_law = preset.density_law;
  options.law.ash = preset.ash;
  options.law.modulus_floor = preset.modulus_floor;
  add_changes(facts, "/preset/set/", before, describe(options));
  return options;
}

void note_other_voxel_size(const Preset& preset, const Vector3& sides, JobRun& run) {
  const auto differs = [&](double side) { return std::abs(side / *preset.voxel_size - 1) > 0.05; };
  if (preset.voxel_size && std::ranges::any_of(sides, differs)) {
    run.add_notes({fmt::format("The modulus of {} was fitted to voxels of {} mm, not {:.4g}.",
                               preset.name, *preset.voxel_size, fmt::join(sides, " x "))});
  }
}

void add_caps(const CellRecipe& recipe, const VoxelGrid& grid, CellProperties& cells) {
  if (recipe.cap_material != 0) cells.materials.resize(cells.moduli.size(), 0);
  parallel_for(grid.level.tile_count(), [&](std::uint32_t tile) {
    grid.visit_cells(tile, [&](std::uint32_t cell, const Index3& voxel) {
      if (!recipe.caps->voxels.has(voxel)) return;
      cells.moduli[cell] = recipe.cap_modulus;
      cells.excluded[cell] = 1;
      if (!cells.materials.empty()) cells.materials[cell] = recipe.cap_material;
    });
  });
}

}  // namespace

OptionList describe(ModelOptions& options) {
  Option preset = option("preset", options.preset, "", "A published material and test");
  preset.choices = preset_names();
  Option ends = option("ends", options.ends, "", "Trim no partial slices from the ends or the box");
  ends.choices = {"as-is"};
  const OptionList list =
      describe(options.scan) +
      OptionList{
          option("modulus", options.modulus, quantity("MPA", "MPa"), "Young's modulus of all bone")
              .within(kModulusRange),
          option("modulus_image", options.modulus_image, "", "The voxel values are moduli in MPa"),
          option("poisson", options.poisson, "RATIO", "Poisson's ratio"),
          option("materials", options.materials, input_file(), "A table by label, in CSV or TOML"),
          preset,
      } +
      describe(options.law) +
      OptionList{
          option("regions", options.regions,
                 "Labels, aligned by position, for results by label, supports, loads and caps"),
          option("exclude_labels", options.exclude_labels, "L,...",
                 "Leave these labels out of the failure criterion"),
          option(
              "soft_fill", options.soft_fill, quantity("MPA", "MPa"),
              "Softer voxels are marrow, which does not fail. 0 for none; by default it is found")
              .within(kNotNegative),
          ends,
      };
  return grouped("Material", list);
}

ScanModel read_model(const ModelOptions& options, JobRun& run) {
  const bool is_finished = is_n88model(options.scan.scan.name());
  if (options.soft_fill > 0.0 && (is_finished || options.modulus)) {
    throw InputError("--soft-fill applies to a scan with several moduli");
  }
  if (is_finished) {
    ScanModel finished = read_n88model(options, run);
    finished.takes_ends_as_is = options.ends.has_value();
    return finished;
  }
  check_material(options);
  ScanModel found{.preset = options.preset, .preparation = options.scan};
  const ModelOptions resolved = with_preset(options, run.facts());
  check_law(resolved.law);
  read_bone(resolved, found, run);
  if (options.preset) {
    note_other_voxel_size(find_preset(*options.preset), found.model.voxel_size, run);
  }
  found.takes_ends_as_is = options.ends.has_value();
  if (options.soft_fill) {
    found.recipe.fill_candidates = {};
    if (found.recipe.values) found.recipe.fill_limit = static_cast<float>(*options.soft_fill);
  }
  require_labels(found, options.exclude_labels, "--exclude-labels", run.monitor());
  found.recipe.excluded_labels = options.exclude_labels;
  follow_recipe(found, run.monitor());
  run.end_stage("read");
  return found;
}

void follow_recipe(ScanModel& scan, Monitor& monitor) {
  if (!scan.recipe.values && !scan.recipe.caps && scan.recipe.excluded_labels.empty()) return;
  scan.model.properties = [recipe = scan.recipe, regions = scan.regions,
                           modulus = scan.model.modulus, &monitor](const VoxelGrid& grid) {
    const std::size_t count = grid.level.cell_count();
    CellProperties cells = recipe.values
                               ? recipe.convert(read_cells(grid, *recipe.values, monitor))
                               : CellProperties{Array<float>(count, static_cast<float>(modulus))};
    if (recipe.excludes_cells()) cells.excluded.assign(count, 0);
    if (!recipe.excluded_labels.empty()) {
      const Array<float> labels = read_cells(grid, *regions, monitor);
      parallel_each(std::ssize(labels), [&](std::int64_t cell) {
        cells.excluded[cell] = std::ranges::count(recipe.excluded_labels, labels[cell]) > 0 ? 1 : 0;
      });
    }
    if (recipe.fill_limit > 0 && recipe.stiffest_counted >= recipe.fill_limit) {
      parallel_each(std::ssize(cells.moduli), [&](std::int64_t cell) {
        if (cells.moduli[cell] < recipe.fill_limit) cells.excluded[cell] = 1;
      });
    }
    if (recipe.caps) add_caps(recipe, grid, cells);
    return cells;
  };
}

std::uint16_t material_index(std::vector<Elasticity>& materials, const Elasticity& material) {
  const auto found = std::ranges::find_if(materials, [&](const Elasticity& each) {
    return each.normal == material.normal && each.shear == material.shear;
  });
  const std::size_t index = found - materials.begin();
  if (index == materials.size()) materials.push_back(material);
  return index;
}

void require_labels(const ScanModel& scan, const std::vector<double>& labels, std::string_view flag,
                    Monitor& monitor) {
  if (labels.empty()) return;
  if (!scan.regions) throw InputError("{} needs --regions, or a scan with several labels", flag);
  const std::vector<double> present =
      labels_within(*scan.regions, scan.model.bone, "the regions", monitor);
  for (const double label : labels) {
    if (std::ranges::binary_search(present, label)) continue;
    throw InputError("{}: no bone has the label {}. It has {}", flag, label, listed(present));
  }
}

}  // namespace voxphys
