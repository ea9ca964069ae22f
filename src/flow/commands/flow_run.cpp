#include "flow/commands/flow_run.hpp"

#include "core/memory.hpp"

namespace voxphys {
namespace {

constexpr int kMostRetries = 2;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

/// A cycle in an artery has up to a million steps, and a GPU updates 10^15 cells in about a day.
constexpr double kMostSteps = 1e8;
constexpr double kMostUpdates = 1e15;

void check_work(const Vessel& vessel, const FlowCase& flow, double longest_step, double steps) {
  if (steps <= kMostSteps && steps * vessel.fluid_cells <= kMostUpdates) return;
  const double chosen = choose_time_step(vessel, flow);
  throw InputError(
      "the flow would take {:.2g} steps of {:.3g} s on {} cells, and the limits are {:g} steps and "
      "{:g} updates of a cell. {}",
      steps, longest_step, vessel.fluid_cells, kMostSteps, kMostUpdates,
      longest_step < chosen
          ? fmt::format("Leave --time-step out, for steps of {:.3g} s", chosen)
          : "Check --units, --inflow and --period, or give a larger --cell-size, or --steps");
}

Workload workload_of(const Vessel& vessel, const FlowCase& flow, double longest_step,
                     std::optional<std::int64_t> most_steps, int ranks) {
  // Beside the lattice: up to three frames and the wall's samples, and the gauge's terms.
  const double cell_bytes = flow.inflow.is_steady() ? 32 : 64;
  constexpr double kPointBytes = 600;
  const Schedule schedule(vessel, flow, longest_step);
  const double steps =
      std::min(most_steps.value_or(kNever), schedule.start_steps() + 2 * schedule.round_steps());
  check_work(vessel, flow, longest_step, steps);
  const LatticeCost cost = lattice_cost({vessel.fluid}, ranks);
  const double more = cell_bytes * vessel.fluid_cells + kPointBytes * vessel.surface.points.size();
  return {steps * cost.step_seconds, Precision::kSingle, cost.cpu_bytes + more, cost.device_bytes,
          cost.host_bytes + more};
}

}  // namespace

FlowRun::FlowRun(const Vessel& vessel, const FlowCase& flow, const FlowOptions& options,
                 JobRun& run)
    : vessel_(vessel),
      case_(flow),
      options_(options),
      run_(run),
      longest_step_(options.time_step.value_or(choose_time_step(vessel, flow))),
      device_(run.open_device(
          workload_of(vessel, flow, longest_step_, options.steps, run.ranks().size()))) {
  if (run.writes()) {
    checkpoint_.emplace(*options.run.out, fingerprint(vessel, flow, longest_step_), run.ranks());
  }
}

void FlowRun::start(bool resumes) {
  const auto saved =
      checkpoint_ && resumes ? checkpoint_->find(options_.run.overwrite) : std::nullopt;
  if (saved) longest_step_ = saved->longest_step;
  flow_.reset();
  flow_.emplace(vessel_, case_, device_, run_.ranks(), longest_step_);
  return_free_memory();
  // To ask again for a result that exists is to ask for a new run.
  const bool repeats = saved && saved->steps + Schedule::kControlSteps > last_step() &&
                       std::filesystem::exists(Path(*options_.run.out) / "result.json");
  resumed_steps_ = saved && saved->steps <= last_step() && !repeats ? saved->steps : 0;
  if (resumed_steps_ > 0) {
    checkpoint_->restore(*flow_);
    run_.monitor().note(fmt::format("Going on after step {}.", resumed_steps_));
  } else if (checkpoint_) {
    checkpoint_->remove();
  }
  if (!case_.inflow.is_steady()) {
    run_.monitor().note(fmt::format("A cycle has {} steps of {} cells.",
                                    flow_->schedule().round_steps(), vessel_.fluid_cells));
  }
  run_.end_stage("setup");
}

void FlowRun::solve() {
  for (int retries = 0;; ++retries) {
    start(retries == 0);
    const std::optional<Runaway> runaway = follow();
    run_.end_stage("solve");
    if (!runaway) return;
    if (!runaway->shorter_step || retries == kMostRetries || options_.time_step) {
      if (checkpoint_) checkpoint_->remove();
      throw ConvergenceError("{}{}", runaway->message,
                             options_.time_step ? ". Or leave --time-step out" : "");
    }
    longest_step_ = *runaway->shorter_step;
    run_.monitor().note(fmt::format(
        "The flow outran the lattice, so it starts again with steps of {:.3g} s.", longest_step_));
  }
}

std::int64_t FlowRun::last_step() const {
  const Schedule& schedule = flow_->schedule();
  const double cycles_end =
      schedule.start_steps() + 1.0 * options_.cycles.value_or(kNever) * schedule.round_steps();
  return std::min<std::int64_t>(options_.steps.value_or(kNever), std::min(cycles_end, 1e18));
}

/// Between two kept frames, or 0 if none are kept.
std::int64_t FlowRun::frame_samples() const {
  const bool keeps = checkpoint_ && !case_.inflow.is_steady();
  return keeps ? flow_->schedule().round_samples / options_.frames : 0;
}

void FlowRun::show_progress() const {
  const Schedule& schedule = flow_->schedule();
  const double past_start = flow_->steps() - schedule.start_steps();
  if (options_.steps) {
    run_.monitor().step("solving", 1.0 * flow_->steps() / last_step());
  } else if (past_start < 0) {
    run_.monitor().step("starting", 1.0 * flow_->steps() / schedule.start_steps());
  } else if (!case_.inflow.is_steady()) {
    run_.monitor().step(fmt::format("cycle {}", flow_->rounds() + 1),
                        past_start / schedule.round_steps() - flow_->rounds());
  } else {
    const double error = flow_->rounds() > 0 ? std::ranges::min(flow_->history().errors) : 1;
    run_.monitor().step("settling",
                        std::clamp(std::log(error) / std::log(case_.tolerance), 0.0, 1.0));
  }
}

std::optional<Runaway> FlowRun::follow() {
  constexpr std::int64_t kStride = Schedule::kControlSteps;
  BloodFlow& flow = *flow_;
  const std::int64_t last = last_step();
  // A run goes on exactly only from a whole stride.
  const std::int64_t last_whole = last / kStride * kStride;
  Timer since_saving;
  while (flow.steps() < last && !flow.has_converged()) {
    show_progress();
    if (!options_.steps && !options_.cycles && flow.has_stalled()) give_up();
    const Timer timer;
    const std::int64_t count = std::min(kStride, last - flow.steps());
    if (auto runaway = flow.proceed(count)) return runaway;
    seconds_ += timer.seconds();
    timed_steps_ += count;
    if (!checkpoint_ || count < kStride) continue;
    if (const auto sample = flow.sample();
        sample && frame_samples() > 0 && *sample % frame_samples() == 0) {
      checkpoint_->keep_frame(*sample / frame_samples() % options_.frames, flow);
    }
    const bool is_due = flow.steps() % (8 * kStride) == 0 &&
                        run_.ranks().reduced(since_saving.seconds(), Reduction::kMax) >=
                            options_.checkpoint_seconds;
    if ((is_due || flow.steps() == last_whole) && !flow.has_converged()) {
      checkpoint_->save(flow, longest_step_);
      since_saving.lap();
    }
  }
  return std::nullopt;
}

void FlowRun::give_up() {
  if (checkpoint_) checkpoint_->save(*flow_, longest_step_);
  run_.ranks().reduced(0);
  const bool is_steady = case_.inflow.is_steady();
  throw ConvergenceError(
      "the flow does not {}: after {} steps it still changes by {:.2g}, and the tolerance is {}. "
      "It "
      "is fastest near {} mm, where it may be turbulent or need smaller cells. Give {} {} to take "
      "it as it is{}, or a smaller --cell-size",
      is_steady ? "become steady" : "repeat", flow_->steps(), flow_->history().errors.back(),
      case_.tolerance, point_text(flow_->fastest_place()), is_steady ? "--steps" : "--cycles",
      is_steady ? flow_->steps() : flow_->rounds(), checkpoint_ ? " from the checkpoint" : "");
}

void FlowRun::finish() const {
  if (checkpoint_ && flow_->has_converged()) checkpoint_->remove();
}

double FlowRun::mflups() const {
  return seconds_ > 0 ? 1e-6 * vessel_.fluid_cells * timed_steps_ / seconds_ : 0;
}

void FlowRun::for_each_frame(const std::function<void(FlowFrame&)>& visit) {
  if (frame_samples() == 0) return;
  const Schedule& schedule = flow_->schedule();
  const std::int64_t apart = frame_samples() * schedule.sample_steps;
  const std::int64_t past_start = flow_->steps() - schedule.start_steps();
  const std::int64_t first = std::max<std::int64_t>(past_start / apart - options_.frames + 1, 0);
  std::int64_t lost = 0;
  for (std::int64_t n = first; n * apart < past_start; ++n) {
    run_.monitor().step("writing", 1.0 * (n - first) / options_.frames);
    auto frame =
        checkpoint_->frame(n % options_.frames, schedule.start_steps() + n * apart, *flow_);
    if (frame) visit(*frame);
    lost += frame ? 0 : 1;
  }
  if (lost > 0) run_.add_notes({fmt::format("Frames that the checkpoint has lost: {}.", lost)});
}

}  // namespace voxphys
