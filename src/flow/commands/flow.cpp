#include "flow/commands/flow.hpp"

#include <numbers>

#include "flow/commands/flow_drive.hpp"
#include "flow/commands/flow_files.hpp"
#include "flow/commands/flow_report.hpp"

namespace voxphys {
namespace {

WallSpread spread_of(const std::vector<float>& values, const std::vector<double>& areas) {
  WallSpread spread{};
  double area = 0;
  for (std::size_t point = 0; point < values.size(); ++point) {
    spread.mean += areas[point] * values[point];
    spread.max = std::max<double>(spread.max, values[point]);
    area += areas[point];
  }
  spread.mean /= area > 0 ? area : 1;
  return spread;
}

void add_openings(FlowResult& result, const BloodFlow& flow) {
  const Vessel& vessel = flow.vessel();
  const FlowHistory& history = flow.history();
  const bool has_means = flow.rounds() > 0 && (result.period || result.converged);
  const std::vector<double>& reading = has_means ? history.mean : history.reading;
  const std::size_t width = 1 + reading.size();
  for (std::size_t at = 0; at < history.trace.size(); at += width) {
    result.times.push_back(history.trace[at]);
  }
  for (std::size_t k = 0; k < vessel.openings.size(); ++k) {
    const Opening& own = vessel.openings[k];
    OpeningResult opening{vessel.numbers[k], k == 0,         own.radius(),
                          own.centre,        reading[2 * k], reading[2 * k + 1]};
    for (std::size_t at = 1 + 2 * k; at < history.trace.size(); at += width) {
      opening.flows.push_back(history.trace[at]);
      opening.pressures.push_back(history.trace[at + 1]);
    }
    result.openings.push_back(std::move(opening));
  }
  std::ranges::sort(result.openings, {}, &OpeningResult::number);
  result.imbalance = imbalance(reading, flow.flow().inflow);
}

FlowResult evaluate(FlowRun& solved, const FlowOptions& options, const WallLoad& wall) {
  const BloodFlow& flow = solved.flow();
  const Waveform& inflow = flow.flow().inflow;
  FlowResult result{.converged = flow.has_converged(),
                    .outlets = outlet_condition(options.drive),
                    .wss = spread_of(sizes_of(wall.shear), flow.gauge().areas()),
                    .peak_speed = flow.peak_speed(),
                    .inlet = inlet_scales(flow.vessel(), flow.flow()),
                    .fluid_cells = flow.vessel().fluid_cells,
                    .units = flow.units(),
                    .steps = flow.steps(),
                    .resumed_steps = solved.resumed_steps(),
                    .mflups = solved.mflups()};
  if (flow.rounds() > 0) result.estimated_error = flow.history().errors.back();
  if (!inflow.is_steady()) {
    result.period = inflow.period();
    result.cycles = flow.rounds();
  }
  if (result.cycles > 0) {
    const ShearIndices indices = shear_indices(flow.history().shear);
    result.tawss = spread_of(indices.tawss, flow.gauge().areas());
    result.osi = spread_of(indices.osi, flow.gauge().areas());
  }
  add_openings(result, flow);
  return result;
}

/// In a tilted pipe the errors go as the Reynolds number over the square of the radius in cells.
double default_cell_size(const Vessel& vessel, const FlowCase& flow) {
  constexpr double kLeastCells = 6;
  const double reynolds = inlet_scales(vessel, flow).peak_reynolds;
  const double inlet_cells = std::clamp(std::sqrt(reynolds / 2), 12.0, 50.0);
  const double least = std::ranges::min(vessel.openings, {}, &Opening::radius).radius();
  const double size = std::min(vessel.openings[0].radius() / inlet_cells, least / kLeastCells);
  const double two_digits = std::pow(10, 1 - std::floor(std::log10(size)));
  return std::round(size * two_digits) / two_digits;
}

/// A vessel in the wrong unit shows in its speed, before any cell is made.
void check_speed(const Vessel& vessel, const FlowCase& flow) {
  // In m/s. Blood stays below 10, and even air is no longer incompressible above this.
  constexpr double kMostSpeed = 100;
  const double radius = vessel.openings[0].radius();
  const double speed = flow.inflow.peak() / (std::numbers::pi * radius * radius);
  if (speed <= kMostSpeed) return;
  throw InputError(
      "the inlet has a radius of {:.3g} mm, so {:.3g} mL/s would pass it at {:.3g} m/s, and the "
      "limit is {} m/s. Check --units (an STL file in metres needs --units m), or a scan's "
      "--voxel-size, and --inflow",
      radius, flow.inflow.peak(), speed, kMostSpeed);
}

void note_resolution(const Vessel& vessel, const FlowCase& flow, JobRun& run) {
  constexpr double kCoarse = 4;
  const double radius = vessel.openings[0].radius();
  const double reynolds = inlet_scales(vessel, flow).peak_reynolds;
  if (reynolds < kCoarse * std::pow(radius / vessel.cell_size(), 2)) return;
  run.add_notes(
      {fmt::format("The cells are coarse for a Reynolds number of {:.0f}: expect errors over 5% in "
                   "wall stress and "
                   "10% in pressure drops. --cell-size {:.2g} resolves the flow at the inlet.",
                   reynolds, radius / std::sqrt(reynolds))});
}

void add_remarks(const FlowResult& result, const FlowOptions& options, JobRun& run) {
  if (result.converged) return;
  run.add_notes({fmt::format(
      "{} stopped the run before the flow was {}.{}{}",
      result.steps == options.steps ? "--steps" : "--cycles", result.period ? "periodic" : "steady",
      result.period && result.cycles == 0 ? " No cycle is whole, so the values are the last step's."
                                          : "",
      run.writes() ? " With a higher limit and --overwrite it goes on from here." : "")});
}

}  // namespace

FlowResult flow(const FlowOptions& options, Session& session) {
  FlowOptions given = options;
  JobRun run("flow", describe(given), options.run, session);
  check(options);
  VesselModel model = read_vessel(options.vessel, options.run.out, run);
  FlowCase flow_case = case_of(options, run);
  check_speed(model.vessel, flow_case);
  const double side = options.vessel.cell_size.value_or(default_cell_size(model.vessel, flow_case));
  run.add_notes(cut_into_cells(model.vessel, side));
  run.end_stage("voxelise");
  flow_case.outlets = outlets_of(options.drive, model);
  given.vessel.cell_size = model.vessel.cell_size();
  run.amend_options(describe(given));
  note_resolution(model.vessel, flow_case, run);
  reserve_flow_files(options, run);

  FlowRun solved(model.vessel, flow_case, options, run);
  solved.solve();
  BloodFlow& blood = solved.flow();
  const bool reports = run.reports();
  FlowFrame frame = run.gives_fields() || reports ? frame_of(blood, run.ranks())
                                                  : FlowFrame{blood.time(), {}, blood.wall_load()};
  FlowResult result = evaluate(solved, options, frame.wall);
  add_remarks(result, options, run);
  if (run.ranks().is_root()) {
    const FlowFrame shown = write_flow_files(result, model, solved, std::move(frame), options, run);
    run.end_stage("write");
    if (reports) write_flow_report(result, blood, shown, run);
  }
  run.finish(result);
  solved.finish();
  return result;
}

Command flow_command() {
  return command_of<FlowOptions>(
      flow, "flow", "Solve blood flow through a vessel, for the shear stress on its wall",
      "voxphys flow aneurysm.stl --units mm --cell-size 0.15 --inlet 1 --inflow 4 --out results");
}

}  // namespace voxphys
