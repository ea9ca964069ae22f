// The part of heat/commands/heat_scan_solve.hpp that finds temperatures.
#include <fmt/format.h>

#include "engine/grid/transport.hpp"
#include "heat/commands/heat_scan_solve.hpp"
#include "heat/voxel/voxel_fields.hpp"
#include "heat/voxel/voxel_march.hpp"
#include "io/vtk/vtk_image.hpp"
#include "report/slices.hpp"
#include "report/views.hpp"

namespace voxphys {
namespace {

constexpr double kSteadyTolerance = 1e-5;
constexpr double kStepTolerance = 1e-3;
/// Over more steps than this, single precision would lose too much of each.
constexpr double kMostSingleSteps = 2e4;
/// The doses of a picture, as powers of ten.
constexpr double kLeastShownDose = -1;
constexpr double kGreatestShownDose = 5;

/// Where the temperatures of each moment go.
class Recorder final : public MarchObserver {
 public:
  Recorder(const ThermalScan& scan, VoxelSystem& system, std::vector<PointWeights> points,
           HeatSeries series, HeatHistory& history, JobRun& run)
      : scan_(scan),
        system_(system),
        probes_(system, std::move(points)),
        series_(std::move(series)),
        history_(history),
        run_(run) {}

  bool wants_frame(double time) const override { return series_.is_due(time); }

  void write_frame(double time) override {
    run_.end_stage("solve");
    const VoxelModel& model = scan_.model;
    const Path path = series_.add(time, "vti");
    const auto sink =
        path.empty() ? nullptr
                     : create_vtk_image(path, "temperature", model.body, model.box, scan_.geometry);
    // The frames are part of the solve, whose progress goes on.
    Monitor silent;
    write_cells(system_.mesh().grid(), cell_means(system_, system_.rises(), system_.reference()),
                scan_.geometry.shape, sink.get(), run_.ranks(), silent);
    run_.end_stage("write");
  }

  void record(double time, const Extremes& rises) override {
    std::vector<double> values = probes_.read(system_.rises());
    const double reference = system_.reference();
    for (double& value : values) value += reference;
    history_.add(time, reference + rises.least, reference + rises.greatest, values);
  }

  PointReader& probes() { return probes_; }
  HeatSeries& series() { return series_; }

 private:
  const ThermalScan& scan_;
  VoxelSystem& system_;
  PointReader probes_;
  HeatSeries series_;
  HeatHistory& history_;
  JobRun& run_;
};

std::vector<PointWeights> locate(const std::vector<Probe>& probes, const ThermalScan& scan,
                                 const VoxelMesh& mesh, Coordinates coordinates) {
  std::vector<PointWeights> points;
  for (const Probe& probe : probes) {
    const Vector3 point = voxel_position(probe.position, coordinates, scan.geometry);
    std::optional<PointWeights> found = mesh.interpolation_at(point);
    if (!found) {
      throw InputError(
          "the probe at {:g} lies in no voxel of the model. It is {:.4g} voxels from the "
          "scan's lowest corner. See --coordinates",
          fmt::join(probe.position, ","), fmt::join(point, ", "));
    }
    points.push_back(std::move(*found));
  }
  return points;
}

void add_condition_findings(VoxelSolver& solver, std::optional<double> duration, Facts& facts) {
  const VoxelModel& model = solver.system().mesh().model();
  const std::vector<double> flows = boundary_flows(solver, duration.value_or(0));
  for (std::size_t i = 0; i < flows.size(); ++i) {
    facts.push_back({fmt::format("/boundaries/{}/boundary", i), model.boundaries[i].text});
    facts.push_back({fmt::format("/boundaries/{}/inflow_W", i), flows[i]});
  }
  for (std::size_t i = 0; i < model.sources.size(); ++i) {
    const HeatSource& source = model.sources[i];
    const double power =
        solver.system().source_powers()[i] * source.course.mean(0, duration.value_or(0));
    facts.push_back({fmt::format("/sources/{}/source", i), source.text});
    facts.push_back({fmt::format("/sources/{}/{}", i, duration ? "heat_J" : "power_W"),
                     power * duration.value_or(1)});
  }
}

/// What is found, written and shown of a solution, on its cells.
class Outcome {
 public:
  /// A steady solution has an empty `march`.
  Outcome(const ThermalScan& scan, const VoxelSystem& system, const HeatScanOptions& options,
          const MarchOutcome& march)
      : scan_(scan),
        system_(system),
        options_(options),
        march_(march),
        is_transient_(options.duration) {}

  void add_findings(Facts& facts) const {
    const VoxelMesh& mesh = system_.mesh();
    const std::vector<ThermalMaterial>& materials = scan_.model.materials;
    const double volume = 1e9 * scan_.model.voxel_volume();
    const auto means = by_material(mesh, temperatures());
    const auto harms =
        by_material(mesh, is_transient_ ? doses() : Array<float>(), options_.lesion_dose);
    double sum = 0;
    double harmed = 0;
    for (std::size_t i = 0; i < materials.size(); ++i) {
      sum += means[i].sum;
      harmed += harms[i].reaching;
    }
    facts.push_back({"/mean_temperature", sum / scan_.model.body.count()});
    if (is_transient_) facts.push_back({"/lesion_volume_mm3", volume * harmed});
    if (materials.size() == 1) return;
    const auto peaks = by_material(
        mesh,
        cell_maxima(system_, is_transient_ ? march_.peaks : system_.rises(), system_.reference()));
    for (std::size_t i = 0, row = 0; i < materials.size(); ++i) {
      if (means[i].cells == 0) continue;
      const auto add = [&](const char* key, OptionValue value) {
        facts.push_back({fmt::format("/labels/{}/{}", row, key), std::move(value)});
      };
      add("label", static_cast<std::int64_t>(materials[i].label));
      if (!materials[i].name.empty()) add("name", materials[i].name);
      add("volume_mm3", volume * means[i].cells);
      add("mean_temperature", means[i].sum / means[i].cells);
      add("peak_temperature", peaks[i].greatest);
      if (is_transient_) add("lesion_volume_mm3", volume * harms[i].reaching);
      ++row;
    }
  }

  std::vector<Field> fields() const {
    std::vector<Field> found;
    if (options_.wants("temperature")) {
      found.push_back({"temperature", Field::kScalar, [this](int) { return temperatures(); }});
    }
    if (is_transient_ && options_.wants("peak-temperature")) {
      found.push_back({"peak_temperature", Field::kScalar, [this](int) { return peaks(); }});
    }
    if (is_transient_ && options_.wants("dose")) {
      found.push_back({"dose", Field::kScalar, [this](int) { return doses(); }});
    }
    if (options_.wants("heat-flux")) {
      found.push_back(
          {"heat_flux", Field::kVector, [this](int axis) { return cell_fluxes(system_, axis); }});
    }
    return found;
  }

  /// All ranks call it, and the first gets what adds the pictures.
  std::function<void(Page&)> pictures(const HeatHistory& history) const {
    std::optional<Miniature> last =
        picture(temperatures(), "Temperature (C)", history.least.back(), history.greatest.back());
    std::optional<Miniature> peak =
        is_transient_ ? picture(peaks(), "Peak temperature (C)", history.least.front(),
                                std::ranges::max(history.greatest))
                      : std::nullopt;
    std::optional<Miniature> dose = is_transient_ ? dose_picture() : std::nullopt;
    return [last = std::move(last), peak = std::move(peak), dose = std::move(dose)](Page& page) {
      std::vector<Figure> figures;
      const auto show = [&](const std::optional<Miniature>& field, Part part, const char* file,
                            const char* caption) {
        if (field)
          figures.push_back({file, caption, [&field, part] { return draw_view(*field, 2, part); }});
      };
      show(last, Part::kWhole, "temperature.png",
           peak ? "The temperature at the end." : "The temperature.");
      show(last, Part::kFarHalf, "temperature_cut.png", "The same with the near half cut away.");
      show(peak, Part::kFarHalf, "peak_cut.png",
           "The highest temperature that each voxel has had.");
      show(dose, Part::kFarHalf, "dose_cut.png",
           "The thermal dose, in equivalent minutes at 43 C.");
      page.add_heading("Temperature");
      page.add_figures(figures);
      page.add_heading(peak ? "Slices of the peak temperature" : "Slices");
      add_slices(page, peak ? *peak : last.value());
    };
  }

 private:
  Array<float> temperatures() const {
    return cell_means(system_, system_.rises(), system_.reference());
  }
  Array<float> peaks() const { return cell_means(system_, march_.peaks, system_.reference()); }
  Array<float> doses() const { return cell_doses(system_, march_.doses); }

  std::optional<Miniature> picture(const Array<float>& values, const char* name, double low,
                                   double high) const {
    return thermal_miniature(scan_, system_.mesh(), values,
                             {name, low, std::max(high, low + 1e-3)});
  }

  std::optional<Miniature> dose_picture() const {
    Array<float> powers = doses();
    parallel_each(std::ssize(powers),
                  [&](std::int64_t cell) { powers[cell] = std::log10(powers[cell]); });
    return picture(powers, "log10 of CEM43 (min)", kLeastShownDose, kGreatestShownDose);
  }

  const ThermalScan& scan_;
  const VoxelSystem& system_;
  const HeatScanOptions& options_;
  const MarchOutcome& march_;
  bool is_transient_;
};

TimeOptions time_options(double duration, const HeatSettings& settings) {
  return {duration, settings.theta, settings.time_step,
          settings.frames > 0 ? settings.frames : HeatSettings{}.frames};
}

/// Before the system exists, the plan is known only from the materials.
ThermalEffort effort_of(const VoxelModel& model, const HeatScanOptions& options,
                        const HeatSettings& settings, Precision precision) {
  double loads = 2;
  for (const HeatSource& each : model.sources) loads += each.course.is_constant() ? 0 : 1;
  for (const HeatBoundary& each : model.boundaries)
    loads += each.course.is_constant() || each.temperature ? 0 : 1;
  if (!options.duration) return {precision, 3e-7, 7, 16, true};
  const double stable = bulk_stable_step(model);
  const TimePlan plan = plan_time(time_options(*options.duration, settings), stable);
  const double steps = plan.duration / plan.step;
  if (steps > kMostSingleSteps) precision = Precision::kDouble;
  if (plan.theta == 0) return {precision, 2e-9 * steps, 4 + loads, 20, false};
  return {precision, 1e-7 * steps, 10 + loads, 20, needs_levels(plan.implicit_step(), stable)};
}

std::string headline(const HeatScanOptions& options) {
  return options.duration ? fmt::format("Conduction through {:g} s, in C.", *options.duration)
                          : "Steady conduction, in C.";
}

}  // namespace

HeatResult solve_temperatures(ThermalScan& scan, const HeatScanOptions& options,
                              const HeatSettings& settings, JobRun& run) {
  VoxelModel& model = scan.model;
  const double duration = options.duration.value_or(0);
  const std::int64_t dropped = duration > 0 ? 0 : drop_floating_pieces(model, run.monitor());
  if (dropped > 0) {
    run.add_notes({fmt::format("Nothing holds or cools {} voxels, which were dropped.", dropped)});
  }
  model.box = box_around(model.body);
  const double tolerance =
      settings.tolerance.value_or(duration > 0 ? kStepTolerance : kSteadyTolerance);
  const ThermalEffort effort =
      effort_of(model, options, settings, precision_for(model, options, tolerance));
  Device& device = open_thermal_device(model, effort, run);
  VoxelMesh mesh(model, device.info(), effort.precision, run.ranks(), run.monitor());
  HeatResult result{.temperature_unit = "C", .time_unit = "s"};
  result.history.probes = probes_at(settings.probe);
  std::vector<PointWeights> points = locate(result.history.probes, scan, mesh, options.coordinates);
  VoxelSystem system(mesh, device, effort.precision, duration > 0);
  const TimePlan plan =
      duration > 0 ? plan_time(time_options(duration, settings), system.stable_step()) : TimePlan{};
  std::optional<VoxelSolver> solver(std::in_place, system,
                                    duration > 0 ? plan.implicit_step() : HUGE_VAL,
                                    SolveLimits{tolerance, settings.max_iterations});
  Recorder recorder(scan, system, std::move(points),
                    {duration > 0 ? settings.frames : 0, duration, run}, result.history, run);
  run.end_stage("setup");

  MarchOutcome marched;
  if (duration > 0) {
    marched = march(*solver, plan, recorder);
    recorder.series().finish();
    result.findings.push_back({"/max_dose_min", marched.greatest_dose});
    const std::vector<double> doses = recorder.probes().read(marched.doses, true);
    for (std::size_t i = 0; i < doses.size(); ++i)
      result.findings.push_back({fmt::format("/probes/{}/dose_min", i), doses[i]});
    result.model.push_back(
        {"/scheme", plan.theta ? fmt::format("theta = {:g}", *plan.theta) : "BDF2"});
    result.model.push_back(
        {plan.halvings > 0 ? "/longest_time_step_s" : "/time_step_s", plan.step});
  } else {
    solver->solve_steady();
    recorder.record(0, solver->extremes(system.rises()));
  }
  run.end_stage("solve");

  result.time_steps = marched.steps;
  result.iterations = solver->iterations();
  Facts conditions;
  add_condition_findings(*solver, options.duration, conditions);
  solver.reset();
  const Outcome outcome(scan, system, options, marched);
  outcome.add_findings(result.findings);
  result.findings.insert(result.findings.end(), conditions.begin(), conditions.end());
  describe_model(scan, dropped, effort.precision, result);
  run.end_stage("results");
  write_fields(outcome.fields(), options.field_format, mesh.grid(), model.body, scan.geometry, run);
  finish_heat(result, headline(options), {"lesion_volume_mm3"},
              run.reports() ? outcome.pictures(result.history) : nullptr, run);
  return result;
}

}  // namespace voxphys
