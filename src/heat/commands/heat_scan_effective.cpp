// The part of heat/commands/heat_scan_solve.hpp that finds the effective conductivity.
#include "engine/grid/transport.hpp"
#include "heat/commands/heat_scan_solve.hpp"
#include "heat/voxel/voxel_effective.hpp"
#include "heat/voxel/voxel_fields.hpp"
#include "report/slices.hpp"
#include "report/views.hpp"

namespace voxphys {
namespace {

constexpr double kTolerance = 1e-4;
/// The colour scale covers this share of the voxels.
constexpr double kShareInScale = 0.99;

std::vector<int> axes_of(const ThermalScan& scan, const HeatScanOptions& options) {
  std::vector<int> axes;
  for (int axis = 0; axis < 3; ++axis) {
    const auto names_it = [&](const std::string& word) {
      return word == "all" || word[0] == "xyz"[axis];
    };
    if (std::ranges::none_of(options.effective, names_it)) continue;
    axes.push_back(axis);
    if (scan.region && box_around(*scan.region).extent(axis) < scan.geometry.shape[axis]) {
      throw InputError("the mask does not reach both faces across {}. Give --crop, or another axis",
                       "xyz"[axis]);
    }
  }
  return axes;
}

/// The fields and pictures of each axis, which outlive its system.
class Exhibits {
 public:
  Exhibits(const ThermalScan& scan, const HeatScanOptions& options, JobRun& run)
      : scan_(scan), options_(options), run_(run) {}

  void add(const VoxelSystem& system, int axis) {
    const char name = "xyz"[axis];
    if (run_.gives_fields() && options_.wants("temperature")) {
      fields.push_back({fmt::format("along_{}_temperature", name), Field::kScalar,
                        [values = cell_means(system, system.rises(), system.reference())](int) {
                          return values;
                        }});
    }
    const bool gives_flux = run_.gives_fields() && options_.wants("heat-flux");
    if (!run_.reports() && !gives_flux) return;
    std::array<Array<float>, 3> fluxes;
    for (int each = 0; each < 3; ++each) fluxes[each] = cell_fluxes(system, each);
    if (run_.reports()) add_picture(system.mesh(), name, fluxes);
    if (!gives_flux) return;
    fields.push_back({fmt::format("along_{}_heat_flux", name), Field::kVector,
                      [fluxes = std::move(fluxes)](int component) { return fluxes[component]; }});
  }

  void add_to(Page& page) const {
    if (pictures_.empty()) return;
    std::vector<Figure> figures;
    figures.reserve(pictures_.size());
    for (const auto& each : pictures_) {
      figures.push_back(
          {fmt::format("flux_{}.png", each.first),
           fmt::format("The heat flux for 1 K along {}, with half cut away.", each.first),
           [&each] { return draw_view(each.second, 2, Part::kFarHalf); }});
    }
    page.add_figures(figures);
    page.add_heading(fmt::format("Slices of the flux along {}", pictures_.back().first));
    add_slices(page, pictures_.back().second);
  }

  std::vector<Field> fields;

 private:
  void add_picture(const VoxelMesh& mesh, char axis, const std::array<Array<float>, 3>& fluxes) {
    Array<float> sizes(fluxes[0].size());
    parallel_each(std::ssize(sizes), [&](std::int64_t cell) {
      double square = 0;
      for (const Array<float>& flux : fluxes) square += 1.0 * flux[cell] * flux[cell];
      sizes[cell] = std::sqrt(square);
    });
    const double high =
        select_value(sizes, kShareInScale * (scan_.model.body.count() - 1), run_.ranks());
    if (auto picture =
            thermal_miniature(scan_, mesh, sizes, scale_up_to("Heat flux (W/m2)", high))) {
      pictures_.emplace_back(axis, std::move(*picture));
    }
  }

  const ThermalScan& scan_;
  const HeatScanOptions& options_;
  JobRun& run_;
  std::vector<std::pair<char, Miniature>> pictures_;
};

ThermalEffort effort_of(const HeatScanOptions& options, Precision precision, double axes,
                        const JobRun& run) {
  const double fields =
      (options.wants("temperature") ? 1 : 0) + (options.wants("heat-flux") ? 3 : 0);
  const double host_bytes =
      8 + (run.reports() ? 4 : 0) + (run.gives_fields() ? 4 * fields * axes : 0);
  return {precision, 1e-7 * axes, 4, host_bytes, true};
}

}  // namespace

HeatResult solve_effective(ThermalScan& scan, const HeatScanOptions& options,
                           const HeatSettings& settings, JobRun& run) {
  VoxelModel& model = scan.model;
  const std::vector<int> axes = axes_of(scan, options);
  const std::int64_t voxels = model.body.count();
  const double specimen = scan.region ? scan.region->count() : scan.geometry.voxels();
  const std::vector<BoxCrossing> crossings = find_crossings(model.body, axes);
  const SolveLimits limits{settings.tolerance.value_or(kTolerance), settings.max_iterations};
  const Precision precision = precision_for(model, options, limits.tolerance);
  Device& device = open_thermal_device(model, effort_of(options, precision, axes.size(), run), run);
  std::optional<VoxelMesh> mesh;
  if (model.body.count() > 0) {
    model.box = box_around(model.body);
    mesh.emplace(model, device.info(), precision, run.ranks(), run.monitor());
  }
  HeatResult result;
  Exhibits exhibits(scan, options, run);
  Facts tortuosities;
  for (const BoxCrossing& crossing : crossings) {
    const char name = "xyz"[crossing.axis];
    double conductivity = 0;
    if (crossing.is_open) {
      model.boundaries = plates_of(crossing);
      VoxelSystem system(mesh.value(), device, precision, false);
      std::optional<VoxelSolver> solver(std::in_place, system, HUGE_VAL, limits);
      run.end_stage("setup");
      const double length = model.sides[crossing.axis] * scan.geometry.shape[crossing.axis];
      conductivity = conductance_between_plates(*solver, crossing.axis) * length * length /
                     (specimen * model.voxel_volume());
      result.iterations += solver->iterations();
      solver.reset();
      run.end_stage("solve");
      exhibits.add(system, crossing.axis);
      run.end_stage("results");
    } else {
      run.add_notes({fmt::format(
          "Nothing joins the scan's two faces across {}. If it has an empty margin, give --crop.",
          name)});
    }
    result.findings.push_back(
        {fmt::format("/effective_conductivity_W_per_m_K/{}", name), conductivity});
    if (model.materials.size() > 1) continue;
    const double straight = model.materials[0].conductivity * voxels / specimen;
    tortuosities.push_back(
        {fmt::format("/tortuosity_factor/{}", name),
         crossing.is_open ? OptionValue(straight / conductivity) : OptionValue()});
  }
  result.findings.insert(result.findings.end(), tortuosities.begin(), tortuosities.end());
  result.findings.push_back({"/volume_fraction", voxels / specimen});
  describe_model(scan, voxels - model.body.count(), precision, result);
  if (mesh)
    write_fields(exhibits.fields, options.field_format, mesh->grid(), model.body, scan.geometry,
                 run);
  finish_heat(
      result, "Conduction between two held faces, with the others insulated.",
      {"effective_conductivity_W_per_m_K", "volume_fraction"},
      [&](Page& page) { exhibits.add_to(page); }, run);
  return result;
}

}  // namespace voxphys
