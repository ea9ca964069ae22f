// voxphys flow: blood flow through a vessel, and the shear stress on its wall.
#include "core/text.hpp"
#include "flow/commands/commands.hpp"
#include "flow/commands/flow_outputs.hpp"
#include "flow/commands/vessel_input.hpp"
#include "flow/commands/workload.hpp"
#include "flow/io/checkpoint.hpp"
#include "flow/io/waveform_table.hpp"
#include "flow/vessel/drive.hpp"
#include "job/field_files.hpp"

namespace voxphys::physics::flow {
namespace {

WaveformFile inflow_of(const FlowOptions& options) {
  const DriveOptions& drive = options.drive;
  if (!drive.inflow) throw InputError("give --inflow: a flow in mL/s, or a CSV file of one cycle");
  const std::optional<double> steady = parse_number(*drive.inflow);
  if (!steady) return read_waveform(*drive.inflow, drive.mean_inflow, drive.period);
  if (!(*steady >= 1e-12 && *steady <= 1e12)) {
    throw InputError("--inflow must be positive, between 1e-12 and 1e12 mL/s; not {}", *steady);
  }
  if (drive.mean_inflow || drive.period || options.cycles) {
    throw InputError(
        "--mean-inflow, --period and --cycles are for a waveform, and --inflow is steady");
  }
  return {Waveform(*steady)};
}

/// The outlets stay open here, since they are known only when the vessel has its cells.
FlowCase case_of(const FlowOptions& options, const Waveform& inflow) {
  // A cycle costs so much that a pulse is held to a looser tolerance.
  constexpr double kSteadyTolerance = 1e-3;
  constexpr double kPulseTolerance = 1e-2;
  const DriveOptions& drive = options.drive;
  return {.blood = blood_of(drive),
          .inflow = inflow,
          .is_split = drive.pressures.empty() && drive.windkessel.empty(),
          .profile = drive.profile,
          .collision = options.collision,
          .walls = options.walls,
          .tolerance =
              options.tolerance.value_or(inflow.is_steady() ? kSteadyTolerance : kPulseTolerance),
          .frames = static_cast<int>(options.frames)};
}

RunLimits limits_of(const FlowOptions& options) {
  return {.steps = options.steps, .cycles = options.cycles, .time_step = options.time_step};
}

ChosenFields chosen_fields(const FlowOptions& options) {
  return {.velocity = is_chosen(options.fields, "velocity"),
          .pressure = is_chosen(options.fields, "pressure"),
          .wall = is_chosen(options.fields, "wall")};
}

/// Returns null for a run without a folder. If the folder holds a state that belongs to the
/// `unrounded` inflow, the case takes that inflow.
std::unique_ptr<FlowCheckpoint> open_checkpoint(const Vessel& vessel, FlowCase& flow,
                                                const std::optional<Waveform>& unrounded,
                                                const FlowOptions& options, JobRun& run) {
  if (!options.run.out) return nullptr;
  const auto checkpoint_of = [&](const FlowCase& each) {
    const CheckpointPolicy policy{.interval_seconds = options.checkpoint_seconds,
                                  .overwrite = options.run.overwrite};
    return std::make_unique<FlowCheckpoint>(*options.run.out, vessel, each, limits_of(options),
                                            policy, run.ranks());
  };
  if (unrounded) {
    FlowCase stored = flow;
    stored.inflow = *unrounded;
    if (checkpoint_of(stored)->matches()) flow = std::move(stored);
  }
  return checkpoint_of(flow);
}

Device& open_flow_device(const Vessel& vessel, const FlowCase& flow, const FlowOptions& options,
                         JobRun& run) {
  const double steps = expected_steps(vessel, flow, limits_of(options));
  const int frames = run.keeps() ? flow.frames : 0;
  const double bytes =
      work_space_bytes(vessel, flow, chosen_fields(options).has_cells() ? frames : 0, frames);
  return run.open_device(
      workload_of(lattice_cost({vessel.fluid}, run.ranks().size()), steps, bytes));
}

/// The frames go into the checkpoint if there is one. A result that keeps its outputs gets them in
/// memory, since the checkpoint ends with the run.
FlowResult solve_flow(FlowSolution& solution, const FlowCase& flow, FlowCheckpoint* checkpoint,
                      const FlowOptions& options, JobRun& run) {
  const Vessel& vessel = solution.model.vessel;
  std::unique_ptr<FrameStore> memory;
  if (run.keeps())
    memory = std::make_unique<FramesInMemory>(flow.inflow, chosen_fields(options).has_cells());
  FrameStore* frames = checkpoint != nullptr ? checkpoint : memory.get();
  TimeLoop loop(vessel, flow, limits_of(options),
                {.device = open_flow_device(vessel, flow, options, run),
                 .ranks = run.ranks(),
                 .monitor = run.monitor(),
                 .end_stage = [&](const std::string& stage) { run.end_stage(stage); },
                 .restarts = checkpoint,
                 .frames = frames});
  loop.solve();
  FlowResult result = evaluate(loop, solution, run.gives_fields(), run.ranks().is_root());
  result.outlets = outlet_condition(options.drive);
  solution.frames = frames;
  if (memory && checkpoint != nullptr) {
    note_lost_frames(solution.move_frames_to(std::move(memory)), run);
  } else {
    solution.own_frames = std::move(memory);
  }
  run.end_stage("write");
  return result;
}

void note_early_stop(const FlowResult& result, const FlowOptions& options, JobRun& run) {
  if (result.converged) return;
  run.add_notes({fmt::format(
      "{} stopped the run before the flow was {}.{}{}",
      result.steps == options.steps ? "--steps" : "--cycles", result.period ? "periodic" : "steady",
      result.period && result.cycles == 0 ? " No cycle is whole, so the values are the last step's."
                                          : "",
      run.writes() ? " With a higher limit and --overwrite it goes on from here." : "")});
}

}  // namespace
}  // namespace voxphys::physics::flow

namespace voxphys {

FlowResult flow(const FlowOptions& options, Session& session) {
  using namespace physics::flow;
  FlowOptions given = options;
  JobRun run("flow", describe(given), options.run, session);
  const auto solution = std::make_shared<FlowSolution>(
      FlowSolution{read_vessel(options.vessel, options.run.out, run)});
  Vessel& vessel = solution->model.vessel;
  const WaveformFile waveform = inflow_of(options);
  run.add_notes(waveform.notes);
  FlowCase flow_case = case_of(options, waveform.inflow);
  check_inlet_speed(vessel, flow_case);
  run.add_notes(cut_into_cells(
      vessel, options.vessel.cell_size.value_or(choose_cell_size(vessel, flow_case))));
  run.end_stage("voxelise");
  flow_case.outlets = outlets_of(options.drive, solution->model);
  given.vessel.cell_size = vessel.cell_size();
  run.amend_options(describe(given));
  run.add_notes(resolution_notes(vessel, flow_case));
  if (OutputFolder* folder = run.folder()) reserve_files(chosen_fields(options), *folder);

  const auto checkpoint = open_checkpoint(vessel, flow_case, waveform.unrounded, options, run);
  FlowResult result = solve_flow(*solution, flow_case, checkpoint.get(), options, run);
  note_early_stop(result, options, run);
  run.finish(result, flow_outputs(solution, result, chosen_fields(options)));
  // A flow that has not settled keeps its checkpoint, so that it can go on.
  if (checkpoint && result.converged) checkpoint->remove();
  return result;
}

Command flow_command() {
  return command_of<FlowOptions>(
      flow, "flow", "Solve blood flow through a vessel, for the shear stress on its wall",
      "voxphys flow aneurysm.stl --units mm --cell-size 0.15 --inlet 1 --inflow 4 --out results");
}

}  // namespace voxphys
