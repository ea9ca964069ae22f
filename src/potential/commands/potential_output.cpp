#include "potential/commands/potential_output.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "image/convert.hpp"
#include "image/memory_source.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"
#include "io/file/file.hpp"
#include "io/scan/formats.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "potential/commands/potential_input.hpp"
#include "report/slices.hpp"

namespace voxphys {
namespace {

/// The kJ/mol for each elementary charge in each MapUnit after the automatic one. kT is at 298.15
/// K.
constexpr std::array kUnitSizes{kVoltInKjPerMol, 2.47895703, 1.0,
                                kCoulombKjPerMol / kBohrInAngstroms, kCoulombKjPerMol};

MapFormat format_of(const PotentialOptions& options) {
  if (options.map_format != MapFormat::kAuto) return options.map_format;
  const ChargeFile kind = kind_of(options.charges.name());
  return kind == ChargeFile::kScan   ? MapFormat::kNiftiGz
         : kind == ChargeFile::kCube ? MapFormat::kCube
                                     : MapFormat::kOpenDx;
}

/// What the programs that show each format expect.
MapUnit unit_of(const PotentialOptions& options) {
  if (options.map_unit != MapUnit::kAuto) return options.map_unit;
  const MapFormat format = format_of(options);
  return format == MapFormat::kCube     ? MapUnit::kHartree
         : format == MapFormat::kOpenDx ? MapUnit::kThermal
                                        : MapUnit::kVolt;
}

Geometry in_mm(Geometry geometry) {
  geometry.voxel_size = 1 / kAngstromsInMm * geometry.sides();
  geometry.origin = 1 / kAngstromsInMm * geometry.origin;
  return geometry;
}

std::unique_ptr<VolumeSource> as_volume(const TextGrid& map, double scale, VoxelType type) {
  const VolumeInfo info{
      .geometry = in_mm(map.geometry), .type = VoxelType::kFloat64, .positioned = true};
  return converted(std::make_unique<MemorySource>(info, std::as_bytes(std::span(map.values))), type,
                   {scale});
}

void write_map(const TextGrid& map, const PotentialOptions& options, const std::string& unit,
               double scale, JobRun& run) {
  const MapFormat format = format_of(options);
  if (run.folder() == nullptr || format == MapFormat::kNone) return;
  const Path path = run.folder()->file(
      fmt::format("potential.{}", kMapFormatNames[static_cast<std::size_t>(format)]));
  const int digits = std::max<int>(6, std::ceil(1.7 - std::log10(options.tolerance)));
  const TextGridStyle style{"Electrostatic potential in " + unit + ", by voxphys", scale, digits};
  if (format == MapFormat::kCube) return write_cube(path, map, style, run.monitor());
  if (format == MapFormat::kOpenDx) return write_opendx(path, map, style, run.monitor());
  const auto volume = as_volume(map, scale, digits > 8 ? VoxelType::kFloat64 : VoxelType::kFloat32);
  copy_volume(*volume, *create_volume(path, volume->info()), run.monitor());
}

/// It leaves out the peaks beside point charges, and has 0 in its middle if both signs count.
ColourScale scale_for(const TextGrid& map, const std::string& unit, double scale, double tail) {
  std::vector<double> sample;
  for (std::size_t i = 0; i < map.values.size(); i += map.values.size() / 20011 | 1) {
    sample.push_back(scale * map.values[i]);
  }
  std::ranges::sort(sample);
  const auto left_out = static_cast<std::size_t>(tail * sample.size());
  const double low = sample[left_out];
  const double high = sample[sample.size() - 1 - left_out];
  ColourScale colours = scale_up_to("Potential (" + unit + ")", std::max(-low, high));
  colours.low = low < -0.05 * high ? -colours.high : 0;
  colours.high = high < -0.05 * low ? 0 : colours.high;
  return colours;
}

void report(const TextGrid& map, double scale, const PotentialResult& result, JobRun& run) {
  const auto* density = std::get_if<PotentialResult::OfDensity>(&result.found);
  const Json json = result;
  Page page = start_report("Potential",
                           fmt::format("{} in vacuum, with open boundaries.",
                                       density ? "A charge density" : "Point charges"),
                           json, {"energy_kJ_per_mol", "net_charge_e", "charges", "method"}, run);
  const Index3& shape = map.geometry.shape;
  Mask everywhere(shape);
  for (std::int64_t row = 0; row < shape[1] * shape[2]; ++row) {
    everywhere.set_run(0, shape[0], row % shape[1], row / shape[1]);
  }
  const bool is_molecular = std::ranges::max(map.geometry.sides()) < 100;
  Miniature field(everywhere, {{}, shape},
                  (is_molecular ? map.geometry : in_mm(map.geometry)).sides(),
                  scale_for(map, *result.map_unit, scale, density ? 0 : 0.005));
  copy_volume(*as_volume(map, scale, VoxelType::kFloat32), field, run.monitor());
  page.add_heading("Slices");
  add_slices(page, field, is_molecular ? "Å" : "mm");
  if (density != nullptr && density->solution.residuals.size() > 1) {
    Chart chart{"Cycle", "Relative residual", {{"", {}, density->solution.residuals}}, {}, true};
    for (auto& x = chart.series[0].x; x.size() < chart.series[0].y.size();)
      x.push_back(x.size() + 1);
    page.add_figures({{"convergence.png", "The multigrid's residual in each cycle.",
                       [&] { return draw_chart(chart); }}});
  }
  write_report(page, json, run);
}

}  // namespace

void write_atom_table(const Atoms& atoms, const PotentialResult::OfCharges& found, JobRun& run) {
  constexpr int kDigits = 12;
  if (Fields* memory = run.memory()) {
    Array<double> forces(3 * found.forces.size());
    std::memcpy(forces.data(), found.forces.data(), forces.size() * sizeof(double));
    memory->tables.push_back({"atom_forces", 3, std::move(forces)});
    memory->tables.push_back(
        {"atom_potentials", 1, Array<double>(found.potentials.begin(), found.potentials.end())});
  }
  if (run.folder() == nullptr) return;
  OutputFile file(run.folder()->file("atoms.csv"));
  file.write_text(
      "x_A,y_A,z_A,charge_e,potential_kJ_per_mol_per_e,force_x_kJ_per_mol_per_A,"
      "force_y_kJ_per_mol_per_A,force_z_kJ_per_mol_per_A\n");
  write_records(file, std::ssize(atoms.charges), 256, run.monitor(),
                [&](char* out, std::int64_t i) {
                  const auto& [x, y, z] = atoms.positions[i];
                  for (const double given : {x, y, z, atoms.charges[i]}) {
                    out = std::to_chars(out, out + 32, given).ptr;
                    *out++ = ',';
                  }
                  out = put_scientific(out, found.potentials[i], kDigits);
                  for (const double force : found.forces[i]) {
                    *out++ = ',';
                    out = put_scientific(out, force, kDigits);
                  }
                  *out++ = '\n';
                  return out;
                });
  file.commit();
}

bool wants_map(const PotentialOptions& options, const JobRun& run) {
  const bool fields = run.gives_fields();
  const bool in_memory = run.memory() != nullptr;
  return run.reports() || in_memory || (fields && options.map_format != MapFormat::kNone);
}

void give_map(const TextGrid& map, const PotentialOptions& options, PotentialResult& result,
              JobRun& run) {
  const auto unit = static_cast<std::size_t>(unit_of(options));
  const double scale = 1 / kUnitSizes[unit - 1];
  result.map_unit = kMapUnitNames[unit];
  write_map(map, options, *result.map_unit, scale, run);
  if (Fields* memory = run.memory()) {
    Array<float> values(map.values.size());
    parallel_each(std::ssize(values), [&](std::int64_t i) { values[i] = scale * map.values[i]; });
    memory->geometry = in_mm(map.geometry);
    memory->volumes.push_back({"potential", 1, std::move(values)});
  }
  run.end_stage("write");
  if (!run.reports()) return;
  report(map, scale, result, run);
  run.end_stage("report");
}

}  // namespace voxphys
