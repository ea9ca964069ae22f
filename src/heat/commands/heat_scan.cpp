#include "heat/commands/heat_scan.hpp"

#include "engine/grid/transport.hpp"
#include "heat/commands/heat_scan_solve.hpp"

namespace voxphys {
namespace {

OptionList describe_materials(HeatScanOptions& options) {
  const OptionList list{
      option("conductivity", options.conductivity, quantity("W/M/K", "W/m/K"),
             "That of one material, in all voxels but those of 0"),
      option("density", options.density, quantity("KG/M3", "kg/m3"), "Its density"),
      option("specific_heat", options.specific_heat, quantity("J/KG/K", "J/kg/K"),
             "Its specific heat"),
      option("perfusion", options.perfusion, quantity("1/S", "1/s"),
             "The volume of blood through a volume of it in a second"),
      option("materials", options.materials, input_file(), "A table by label, in CSV or TOML"),
      option("material", options.material, "TEXT",
             "A row of such a table, as in 'label=1 conductivity=0.52'. May be repeated"),
      option("blood_temperature", options.blood_temperature, quantity("C", "degC"),
             "For perfusion: that of arterial blood"),
      option("blood_density", options.blood_density, quantity("KG/M3", "kg/m3"), "For perfusion"),
      option("blood_specific_heat", options.blood_specific_heat, quantity("J/KG/K", "J/kg/K"),
             "For perfusion"),
  };
  return grouped("A scan's materials", list);
}

OptionList describe_problem(HeatScanOptions& options) {
  Option effective = option("effective", options.effective, "",
                            "Find the effective conductivity along these axes");
  effective.choices = {"x", "y", "z", "all"};
  const OptionList list{
      option("duration", options.duration, quantity("S", "s"),
             "Solve through so long. Without it the solution is steady"),
      option("initial", options.initial, quantity("C", "degC"),
             "The temperature at the start, where a material has none"),
      option(
          "boundary", options.boundary, "TEXT",
          "As in 'face=z- temperature=37' or 'face=exposed film=10 ambient=20'. May be repeated"),
      option("source", options.source, "TEXT",
             "As in 'label=2 power=5 off=60' or 'per_volume=2e6 x=9 y=9 z=9 sigma=3'. May be "
             "repeated"),
      option("source_image", options.source_image,
             "A factor on each source that has the word image, aligned by position"),
      option("courses", options.courses, input_file("TABLE.csv"),
             "Columns against time, which boundaries and sources can name"),
      choice("coordinates", options.coordinates, {"box", "voxel", "lps", "ras"},
             "Of probes and sources: mm from the prepared scan's lowest corner, its indices, or "
             "the patient's mm"),
      option("lesion_dose", options.lesion_dose, quantity("MIN", "min"),
             "The thermal dose (CEM43) from which a voxel counts as lesion"),
      effective,
      choice("precision", options.precision, {"mixed", "double"},
             "mixed keeps vectors in single precision where that is enough"),
  };
  return grouped("A scan's problem", list);
}

/// Refuses what would have no effect.
void refuse_idle(const HeatScanOptions& options, const HeatSettings& settings) {
  using Flags = std::initializer_list<std::pair<const char*, bool>>;
  const auto refuse_any = [](Flags flags, const char* reason) {
    for (const auto& [flag, is_given] : flags) {
      if (is_given) throw InputError("{} {}", flag, reason);
    }
  };
  if (!options.effective.empty()) {
    refuse_any({{"--duration", options.duration.has_value()},
                {"--boundary", !options.boundary.empty()},
                {"--source", !options.source.empty()},
                {"--source-image", options.source_image.has_value()},
                {"--probe", !settings.probe.empty()},
                {"--perfusion", options.perfusion.has_value()}},
               "does not go with --effective");
  }
  if (options.duration) return;
  refuse_any({{"--initial", options.initial.has_value()},
              {"--theta", settings.theta.has_value()},
              {"--time-step", settings.time_step.has_value()},
              {"--courses", options.courses.has_value()}},
             "needs --duration, without which the solution is steady");
}

void check_ranges(const HeatScanOptions& options) {
  const auto check = [](const char* flag, std::optional<double> value, double least, double most) {
    if (!value || (*value >= least && *value <= most)) return;
    throw InputError("{} must lie between {:g} and {:g}, not at {:g}", flag, least, most, *value);
  };
  check("--duration", options.duration, 1e-15, 1e15);
  check("--initial", options.initial, kAbsoluteZero, kHighestTemperature);
  check("--blood-temperature", options.blood_temperature, 0, 100);
  check("--blood-density", options.blood_density, 100, 1e4);
  check("--blood-specific-heat", options.blood_specific_heat, 100, 1e4);
  check("--lesion-dose", options.lesion_dose, 1e-9, 1e18);
}

}  // namespace

bool HeatScanOptions::wants(std::string_view field) const {
  return is_chosen(fields, field);
}

OptionList describe(HeatScanOptions& options) {
  const Option fields =
      fields_option(options.fields, {"temperature", "peak-temperature", "dose", "heat-flux"},
                    "The fields to write, of those that the problem has");
  return describe_materials(options) + describe_problem(options) +
         grouped("A scan's fields", {fields, field_format_option(options.field_format)});
}

std::optional<Miniature> thermal_miniature(const ThermalScan& scan, const VoxelMesh& mesh,
                                           const Array<float>& values, ColourScale scale) {
  std::optional<Miniature> field;
  if (mesh.ranks().is_root())
    field.emplace(scan.model.body, scan.model.box, scan.geometry.sides(), std::move(scale));
  write_cells(mesh.grid(), values, scan.geometry.shape, field ? &*field : nullptr, mesh.ranks(),
              mesh.monitor());
  return field;
}

HeatResult heat_scan(const ScanOptions& scan, const HeatScanOptions& options,
                     const HeatSettings& settings, JobRun& run) {
  refuse_idle(options, settings);
  check_ranges(options);
  ThermalScan found = read_thermal_scan(scan, options, run);
  read_conditions(found, scan, options, run);
  run.end_stage("read");
  return (options.effective.empty() ? solve_temperatures : solve_effective)(found, options,
                                                                            settings, run);
}

}  // namespace voxphys
