#include "bone/commands/bone_materials.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bone/io/material_table.hpp"
#include "image/label_sets.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/statistics.hpp"
#include "image/threshold.hpp"
#include "scan/commands/scan_overlay.hpp"

namespace voxphys {
namespace {

/// In MPa. An image with a greater modulus is in Pa, even if it has a rigid part.
constexpr double kGreatestImageModulus = 1e9;

/// Opens the scan, and the regions on its grid.
std::unique_ptr<VolumeSource> open_both(const ModelOptions& options, const ScanOptions& preparation,
                                        ScanModel& found, JobRun& run) {
  auto scan = calibrated(open_bone_scan(preparation, run.monitor()), options.law, run.monitor());
  found.geometry = scan->info().geometry;
  found.model.voxel_size = *found.geometry.voxel_size;
  if (preparation.mask) found.mask = scan->info().region;
  run.add_notes(scan->info().notes);
  if (options.regions) {
    found.regions = open_labels(*options.regions, preparation, found.geometry,
                                run.ranks().machine_size(), run.monitor());
    Statistics seen;
    for_each_slab(*found.regions, run.monitor(), "labels", [&](std::int64_t, auto slab) {
      seen.add(found.regions->info().type, slab);
      return seen.nonzero == 0;
    });
    if (seen.nonzero == 0) {
      refuse(options.regions->name(),
             "covers no voxel of the scan. Regions are aligned by position");
    }
  }
  return scan;
}

/// Marks the voxels above the cutoff, or those that are not 0, that are above --threshold too.
/// If the recipe has a modulus for the scan's values, it gets their limits of soft fill.
void mark_bone(VolumeSource& scan, std::optional<double> cutoff, const ScanOptions& options,
               ScanModel& found, Monitor& monitor, const SlabVisitor& check = {}) {
  const VolumeInfo& info = scan.info();
  Mask& bone = found.model.bone = Mask(info.geometry.shape);
  const ModulusOf& modulus_of = found.recipe.modulus_of;
  ModulusCensus census;
  for_each_slab(scan, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    if (check) check(z, slab);
    mark_voxels(info, z, slab, cutoff, bone);
    if (modulus_of) census.add(info, z, slab, bone, modulus_of);
    return true;
  });
  found.recipe.fill_candidates = census.fill_limits();
  if (options.threshold) {
    const Segmentation above = segment(scan, options, monitor);
    intersect(bone, above.bone);
    found.threshold = above.threshold;
  }
  found.volume_fraction =
      1.0 * bone.count() / (info.region ? info.region->count() : info.geometry.voxels());
}

void read_uniform(const ModelOptions& options, ScanModel& found, JobRun& run) {
  const std::shared_ptr<VolumeSource> scan = open_both(options, options.scan, found, run);
  Segmentation segmentation = segment(*scan, options.scan, run.monitor());
  found.model.modulus = *options.modulus;
  found.model.bone = std::move(segmentation.bone);
  found.volume_fraction = segmentation.volume_fraction;
  found.threshold = segmentation.threshold;
  if (!found.regions && segmentation.labels.size() > 2) found.regions = scan;
  run.facts().push_back({"/material/modulus_MPa", *options.modulus});
}

/// A scan of moduli or densities has no labels, so --labels selects from the regions.
std::unique_ptr<VolumeSource> open_grey(const ModelOptions& options, ScanModel& found,
                                        JobRun& run) {
  ScanOptions preparation = options.scan;
  preparation.holds_quantities = true;
  const bool needs_outline =
      !options.law.density_law.empty() && !preparation.mask && !preparation.threshold;
  if (!options.regions && !preparation.labels.empty()) {
    throw InputError("the scan holds densities or moduli, so --labels needs --regions");
  }
  if (!options.regions && needs_outline) {
    throw InputError("a density law needs to know what is bone: --regions, --mask or --threshold");
  }
  auto scan = open_both(options, preparation, found, run);
  if (preparation.labels.empty() && !needs_outline) return scan;
  const auto labels = preparation.labels.numbers_in(found.regions->info(), "--labels");
  Mask region = voxels_with(*found.regions, labels, run.monitor());
  if (scan->info().region) intersect(region, *scan->info().region);
  found.model.bone = region;
  require_labels(found, labels, "--labels", run.monitor());
  return masked(std::move(scan), std::move(region));
}

void read_moduli(const ModelOptions& options, ScanModel& found, JobRun& run) {
  VolumeSource& scan = *(found.recipe.values = open_grey(options, found, run));
  Statistics values;
  const auto check = [&](std::int64_t /*z*/, std::span<const std::byte> slab) {
    values.add(scan.info().type, slab);
    if (values.nans > 0) throw InputError("the modulus image holds a NaN");
    if (values.min < 0 || values.max > kGreatestImageModulus) {
      throw InputError("the modulus image holds {} modulus, {}. Its values must be in MPa",
                       values.min < 0 ? "a negative" : "an impossible",
                       values.min < 0 ? values.min : values.max);
    }
    return true;
  };
  found.recipe.modulus_of = [](float modulus) { return modulus; };
  mark_bone(scan, std::nullopt, options.scan, found, run.monitor(), check);
  found.recipe.convert = [](Array<float> moduli) { return CellProperties{std::move(moduli)}; };
  run.facts().push_back({"/material/largest_modulus_MPa", values.max});
}

void read_densities(const ModelOptions& options, ScanModel& found, JobRun& run) {
  VolumeSource& scan = *(found.recipe.values = open_grey(options, found, run));
  const double largest = measure_volume(scan, run.monitor()).max;
  const DensityLaw law = law_for(options.law, scan.info(), largest, run.facts());
  found.recipe.modulus_of = [law](float value) { return static_cast<float>(law(value)); };
  mark_bone(scan, options.law.homminga.empty() ? law.cutoff() : 0, options.scan, found,
            run.monitor());
  found.recipe.convert = [law](Array<float> values) {
    parallel_each(std::ssize(values), [&](std::int64_t cell) { values[cell] = law(values[cell]); });
    return CellProperties{std::move(values)};
  };
}

void add_table_facts(std::size_t index, double label, const TableMaterial& row, Facts& facts) {
  const auto add = [&](const char* key, OptionValue value) {
    facts.push_back({fmt::format("/material/table/{}/{}", index, key), std::move(value)});
  };
  add("label", static_cast<std::int64_t>(label));
  if (!row.name.empty()) add("name", row.name);
  if (row.is_orthotropic) {
    add("moduli_MPa", std::vector(row.moduli.begin(), row.moduli.end()));
    add("shear_moduli_MPa", std::vector(row.shear.begin(), row.shear.end()));
    add("poisson_ratios", std::vector(row.ratios.begin(), row.ratios.end()));
  } else {
    add("modulus_MPa", row.moduli[0]);
    add("poisson", row.ratios[0]);
  }
}

void use_table(const MaterialTable& table, const std::vector<double>& labels, ScanModel& found,
               Facts& facts) {
  std::vector<std::pair<float, std::uint16_t>> entries;
  for (const double label : labels) {
    const TableMaterial& row = table.by_label.at(label);
    add_table_facts(entries.size(), label, row, facts);
    entries.emplace_back(std::ranges::max(row.moduli),
                         material_index(found.model.materials, row.elasticity));
    found.recipe.is_orthotropic = found.recipe.is_orthotropic || row.is_orthotropic;
  }
  // The cells of end caps have any value here, and get their material later.
  const auto entry_of = [labels, entries](float value) {
    return entries[std::lower_bound(labels.begin(), labels.end() - 1, value) - labels.begin()];
  };
  found.recipe.modulus_of = [entry_of](float value) { return entry_of(value).first; };
  found.recipe.convert = [entry_of,
                          has_kinds = found.model.materials.size() > 1](Array<float> values) {
    Array<std::uint16_t> kinds(has_kinds ? values.size() : 0);
    parallel_each(std::ssize(values), [&](std::int64_t cell) {
      const auto [modulus, kind] = entry_of(values[cell]);
      values[cell] = modulus;
      if (has_kinds) kinds[cell] = kind;
    });
    return CellProperties{std::move(values), std::move(kinds)};
  };
}

/// The labels are the scan's own or, for a grey scan with a threshold, those of the regions.
void read_labelled(const ModelOptions& options, ScanModel& found, JobRun& run) {
  Monitor& monitor = run.monitor();
  const MaterialTable table = read_material_table(*options.materials);
  run.add_notes(table.notes);
  const bool is_grey = options.scan.threshold.has_value();
  if (is_grey ? !options.regions : !options.scan.smooth.empty()) {
    throw InputError(
        "--materials takes a scan of labels, unsmoothed, or a grey scan with both --threshold and "
        "--regions");
  }
  const std::shared_ptr<VolumeSource> scan =
      is_grey ? open_grey(options, found, run)
              : open_both(options, with_labels_named(options.scan, monitor), found, run);
  const auto cutoff = is_grey ? std::optional(-HUGE_VAL) : std::nullopt;
  mark_bone(*scan, cutoff, options.scan, found, monitor);
  found.recipe.values = is_grey ? found.regions : scan;
  const std::vector<double> labels =
      labels_within(*found.recipe.values, found.model.bone,
                    is_grey ? "the regions" : "with --materials the scan", monitor);
  if (labels.empty()) throw InputError("the scan holds no bone");
  std::vector<double> missing = labels;
  std::erase_if(missing, [&](double label) { return table.by_label.contains(label); });
  if (!missing.empty()) {
    refuse(*options.materials,
           "has no material for the label {}. Add it, or leave it out with --labels",
           listed(missing));
  }
  use_table(table, labels, found, run.facts());
  const bool excludes_own = is_grey || !options.regions;
  ModulusCensus census;
  float& stiffest = found.recipe.stiffest_counted = 0;
  for (const double label : labels) {
    const float modulus = found.recipe.modulus_of(static_cast<float>(label));
    census.add(modulus, 1);
    if (excludes_own && std::ranges::count(options.exclude_labels, label) > 0) continue;
    stiffest = std::max(stiffest, modulus);
  }
  found.recipe.fill_candidates = census.fill_limits();
  if (!found.regions && labels.size() > 1) found.regions = scan;
}

}  // namespace

void read_bone(const ModelOptions& options, ScanModel& found, JobRun& run) {
  if (options.materials) return read_labelled(options, found, run);
  found.model.materials = {isotropic(options.poisson)};
  const auto read = options.modulus         ? read_uniform
                    : options.modulus_image ? read_moduli
                                            : read_densities;
  read(options, found, run);
  run.facts().push_back({"/material/poisson", *options.poisson});
}

}  // namespace voxphys
