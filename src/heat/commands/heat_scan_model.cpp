#include "heat/commands/heat_scan_model.hpp"

#include "heat/io/thermal_tables.hpp"
#include "image/label_sets.hpp"
#include "image/labels.hpp"
#include "image/mask_source.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"
#include "image/vector3.hpp"
#include "job/phrase.hpp"
#include "scan/commands/scan_overlay.hpp"

namespace voxphys {
namespace {

using MaterialsByLabel = std::map<double, ThermalMaterial>;

/// Below this tolerance, and above this ratio of conductivities, rounding would show.
constexpr double kSingleTolerance = 1e-6;
constexpr double kSingleContrast = 1e4;

MaterialRecord record_of(const Phrase& phrase) {
  MaterialRecord record{phrase.place()};
  for (const auto& [key, word, value] : phrase.words()) {
    const Column column = column_of(word, thermal_terms());
    if (column.name.empty()) {
      phrase.reject(
          "'{}' is none of label, name, conductivity, density, specific_heat, perfusion, "
          "metabolism, initial",
          word);
    }
    try {
      if (column.holds_numbers()) {
        record.add(column.name, read_value(column, value));
      } else {
        record.name = value;
      }
    } catch (const InputError& error) {
      phrase.reject("{}", error.what());
    }
  }
  return record;
}

/// One material for the whole body has the label 1.
MaterialsByLabel read_table(const HeatScanOptions& options) {
  std::vector<MaterialRecord> records;
  if (options.materials) records = read_thermal_table(*options.materials);
  for (const std::string& text : options.material)
    records.push_back(record_of({"--material", text}));
  MaterialRecord uniform{"the material", "", {{"label", {1}}}};
  for (const auto& [name, value] :
       {std::pair("conductivity", options.conductivity), std::pair("density", options.density),
        std::pair("specific_heat", options.specific_heat),
        std::pair("perfusion", options.perfusion)}) {
    if (value) uniform.values[name] = {*value};
  }
  if (!records.empty() && uniform.values.size() > 1) {
    throw InputError(
        "--conductivity, --density, --specific-heat and --perfusion are for one "
        "material, and do not go with materials by label");
  }
  if (records.empty() && !options.conductivity) {
    throw InputError(
        "give the material by --conductivity, or by label with --materials or --material");
  }
  if (options.conductivity && *options.conductivity <= 0)
    throw InputError("--conductivity must be positive");
  return thermal_materials(records.empty() ? std::vector{uniform} : records);
}

/// Finds the labels, and returns the voxels that are not 0.
Mask survey_labels(VolumeSource& scan, std::vector<double>& labels, Monitor& monitor) {
  const VolumeInfo& info = scan.info();
  Mask marked(info.geometry.shape);
  LabelCensus census;
  for_each_slab(scan, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(info, z, slab, std::nullopt, marked);
    if (!census.is_grey()) census.add(info.type, slab);
    return true;
  });
  labels = census.is_grey() ? labels_within(scan, marked, "without --threshold the scan", monitor)
                            : census.labels();
  return marked;
}

/// Fills in the labels and their volume, and returns the voxels that are not 0.
Mask read_labels(const ScanOptions& options, bool by_label, ThermalScan& found, JobRun& run) {
  Monitor& monitor = run.monitor();
  by_label = by_label && !options.threshold;
  if (by_label && !options.smooth.empty()) {
    throw InputError("--smooth would mix the labels. With materials by label it needs --threshold");
  }
  std::shared_ptr<VolumeSource>& scan = found.model.labels;
  scan = open_scan(by_label ? with_labels_named(options, monitor) : options, monitor);
  const VolumeInfo info = scan->info();
  run.add_notes(info.notes);
  found.geometry = info.geometry;
  found.region = info.region;
  Mask marked;
  if (by_label) {
    marked = survey_labels(*scan, found.labels, monitor);
  } else {
    Segmentation segmentation = segment(*scan, options, monitor);
    marked = std::move(segmentation.bone);
    found.labels = segmentation.labels;
    if (segmentation.threshold) {
      run.facts().push_back({"/threshold", *segmentation.threshold});
      scan = mask_source(marked, info);
      found.labels.assign(marked.count() > 0 ? 1 : 0, 1);
    }
  }
  std::erase(found.labels, 0);
  if (marked.count() < (info.region ? info.region->count() : info.geometry.voxels())) {
    found.labels.push_back(0);
  }
  std::ranges::sort(found.labels);
  return marked;
}

Mask full_mask(const Index3& shape) {
  Mask mask(shape);
  parallel_for(shape[2], [&](std::int64_t z) {
    for (std::int64_t y = 0; y < shape[1]; ++y) mask.set_run(0, shape[0], y, z);
  });
  return mask;
}

void use_table(const MaterialsByLabel& table, ThermalScan& found, JobRun& run) {
  VoxelModel& model = found.model;
  std::vector<double> solid;
  std::vector<double> missing;
  bool leaves_out = false;
  for (const double label : found.labels) {
    const auto row = table.find(label);
    if (row == table.end()) {
      if (label != 0) missing.push_back(label);
    } else if (row->second.conductivity > 0) {
      solid.push_back(label);
      model.materials.push_back(row->second);
    } else {
      leaves_out = leaves_out || label != 0;
    }
  }
  if (!missing.empty()) {
    throw InputError(
        "there is no material for the label {}. Add one, with a conductivity of 0 for "
        "empty space, or give --labels; a grey scan needs --threshold",
        listed(missing));
  }
  if (solid.empty()) {
    model.body = Mask(found.geometry.shape);
  } else if (leaves_out) {
    model.body = voxels_with(*model.labels, solid, run.monitor());
  } else if (std::ranges::count(solid, 0) > 0) {
    model.body = full_mask(found.geometry.shape);
  }
  if (found.region) intersect(model.body, *found.region);
}

void complete_materials(const HeatScanOptions& options, VoxelModel& model) {
  for (ThermalMaterial& material : model.materials) {
    if (!material.initial) material.initial = options.initial;
    if (!options.duration) continue;
    if (material.density == 0 || material.specific_heat == 0) {
      throw InputError(
          "--duration needs {}",
          options.conductivity
              ? "--density and --specific-heat"
              : fmt::format("a density and a specific heat for the label {}", material.label));
    }
    if (!material.initial)
      throw InputError("--duration needs --initial: the temperature at the start, in C");
  }
  if (std::ranges::max(model.materials, {}, &ThermalMaterial::perfusion).perfusion == 0) return;
  if (!options.blood_temperature || !options.blood_density || !options.blood_specific_heat) {
    throw InputError(
        "perfusion needs the blood's properties, such as --blood-temperature 37 "
        "--blood-density 1060 --blood-specific-heat 3617");
  }
  model.blood_temperature = *options.blood_temperature;
  model.blood_capacity = *options.blood_density * *options.blood_specific_heat;
}

}  // namespace

ThermalScan read_thermal_scan(const ScanOptions& scan, const HeatScanOptions& options,
                              JobRun& run) {
  const MaterialsByLabel table = read_table(options);
  ThermalScan found;
  VoxelModel& model = found.model;
  model.body = read_labels(scan, !options.conductivity, found, run);
  model.sides = 1e-3 * found.geometry.sides();
  if (options.conductivity) {
    model.materials = {table.at(1)};
  } else {
    use_table(table, found, run);
  }
  if (model.body.count() == 0) throw InputError("no voxel of the scan has a material");
  if (!options.effective.empty()) {
    for (ThermalMaterial& each : model.materials) each = {each.label, each.name, each.conductivity};
  }
  complete_materials(options, model);
  return found;
}

Vector3 voxel_position(const Vector3& point, Coordinates coordinates, const Geometry& geometry) {
  const Vector3 half{0.5, 0.5, 0.5};
  const Vector3 sides = geometry.sides();
  switch (coordinates) {
    case Coordinates::kBox:
      return {point[0] / sides[0], point[1] / sides[1], point[2] / sides[2]};
    case Coordinates::kVoxel:
      return point + half;
    case Coordinates::kLps:
      return geometry.index_of(point) + half;
    default:
      return geometry.index_of({-point[0], -point[1], point[2]}) + half;
  }
}

Precision precision_for(const VoxelModel& model, const HeatScanOptions& options, double tolerance) {
  const bool is_demanding = tolerance < kSingleTolerance || model.contrast() > kSingleContrast;
  return is_demanding ? Precision::kDouble : options.precision;
}

Device& open_thermal_device(const VoxelModel& model, const ThermalEffort& effort, JobRun& run) {
  const double share = 1.0 / run.ranks().size();
  const double cells = share * model.body.count();
  const double nodes = share * count_nodes(model.body);
  // Coarse levels grow with the surface, and a tenth of the nodes has slots. Fitted to peaks.
  const double coarse = effort.has_levels ? std::max(0.15 * cells, 0.4 * nodes - 0.27 * cells) : 0;
  const double vectors =
      real_bytes(effort.precision) * ((effort.vectors + 0.5) * nodes + 4 * coarse);
  const double topology = 7 * nodes + (model.materials.size() > 1 ? 8 : 2) * cells + 65 * coarse;
  const double host = effort.host_bytes_per_node * nodes;
  Device& device = run.open_device({.cpu_seconds = effort.seconds_per_node * nodes,
                                    .precision = effort.precision,
                                    .cpu_bytes = vectors + topology + host,
                                    .device_bytes = vectors + topology,
                                    .host_bytes = topology + host});
  run.end_stage("device");
  run.monitor().step("setting up", 0);
  return device;
}

void describe_model(const ThermalScan& scan, std::int64_t dropped_voxels, Precision precision,
                    HeatResult& result) {
  const VoxelModel& model = scan.model;
  const Vector3 sides = scan.geometry.sides();
  result.elements = model.body.count();
  result.nodes = count_nodes(model.body);
  Facts& facts = result.model;
  facts.push_back({"/dropped_voxels", dropped_voxels});
  facts.push_back({"/voxel_size_mm", std::vector(sides.begin(), sides.end())});
  facts.push_back({"/precision", precision == Precision::kDouble ? "double" : "mixed"});
  for (std::size_t i = 0; i < model.materials.size(); ++i) {
    const ThermalMaterial& material = model.materials[i];
    const auto place = [&](const char* key) { return fmt::format("/materials/{}/{}", i, key); };
    facts.push_back({place("label"), static_cast<std::int64_t>(material.label)});
    if (!material.name.empty()) facts.push_back({place("name"), material.name});
    for (const auto& [key, value] : {std::pair("conductivity_W_per_m_K", material.conductivity),
                                     std::pair("density_kg_per_m3", material.density),
                                     std::pair("specific_heat_J_per_kg_K", material.specific_heat),
                                     std::pair("perfusion_per_s", material.perfusion),
                                     std::pair("metabolism_W_per_m3", material.metabolism)}) {
      if (value != 0) facts.push_back({place(key), value});
    }
  }
}

}  // namespace voxphys
