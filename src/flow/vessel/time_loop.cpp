#include "flow/vessel/time_loop.hpp"

#include "core/memory.hpp"
#include "core/timer.hpp"

namespace voxphys::physics::flow {
namespace {

/// A flow that outruns two shorter time steps needs smaller cells.
constexpr int kMaxRetries = 2;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();
/// No run gets this far, and it converts to an integer safely.
constexpr double kFarStep = 1e18;
/// The ranks compare their clocks only this often, since that makes them wait for each other.
constexpr std::int64_t kClockSteps = 8 * Schedule::kControlSteps;

/// A cycle in an artery has up to a million steps, and a GPU updates 10^15 cells in about a day.
constexpr double kMaxSteps = 1e8;
constexpr double kMaxUpdates = 1e15;

}  // namespace

double first_time_step(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits) {
  return limits.time_step.value_or(choose_time_step(vessel, flow));
}

double expected_steps(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits) {
  const double longest_step = first_time_step(vessel, flow, limits);
  const Schedule schedule(vessel, flow, longest_step);
  const double steps =
      std::min(limits.steps.value_or(kNever), schedule.start_steps() + 2 * schedule.round_steps());
  if (steps <= kMaxSteps && steps * vessel.fluid_cells <= kMaxUpdates) return steps;
  const double chosen = choose_time_step(vessel, flow);
  throw InputError(
      "the flow would take {:.2g} steps of {:.3g} s on {} cells, and the limits are {:g} steps and "
      "{:g} updates of a cell. {}",
      steps, longest_step, vessel.fluid_cells, kMaxSteps, kMaxUpdates,
      longest_step < chosen
          ? fmt::format("Leave `time_step` out, for steps of {:.3g} s", chosen)
          : "Check `units`, `inflow` and `period`, or give a larger `cell_size`, or `steps`");
}

double work_space_bytes(const Vessel& vessel, const FlowCase& flow, int cell_frames,
                        int wall_frames) {
  // A frame has a vector and a pressure for each cell, and for each point of the wall.
  constexpr double kFrameBytes = 4 * sizeof(float);
  // The gauge's terms, and the sums of the shear.
  constexpr double kPointBytes = 600;
  // Writing needs the frames in hand, and the room of one more.
  const bool is_steady = flow.inflow.is_steady();
  const double cell_bytes = kFrameBytes * (is_steady ? 2 : 4 + cell_frames);
  const double point_bytes = kPointBytes + kFrameBytes * (is_steady ? 0 : wall_frames);
  return cell_bytes * vessel.fluid_cells + point_bytes * vessel.surface.points.size();
}

TimeLoop::TimeLoop(const Vessel& vessel, const FlowCase& flow, const RunLimits& limits,
                   Context context)
    : vessel_(vessel),
      case_(flow),
      limits_(limits),
      context_(std::move(context)),
      longest_step_(first_time_step(vessel, flow, limits)) {}

void TimeLoop::start(bool resumes) {
  const auto saved =
      context_.restarts != nullptr && resumes ? context_.restarts->find_state() : std::nullopt;
  if (saved) longest_step_ = saved->longest_step;
  flow_.reset();
  flow_.emplace(vessel_, case_, context_.device, context_.ranks, longest_step_);
  return_free_memory();
  // To ask again for a result that exists is to ask for a new run.
  const bool repeats = saved && saved->steps + Schedule::kControlSteps > last_step() &&
                       context_.restarts->has_results();
  resumed_steps_ = saved && saved->steps <= last_step() && !repeats ? saved->steps : 0;
  if (resumed_steps_ > 0) {
    context_.restarts->restore(*flow_);
    context_.monitor.note(fmt::format("Going on after step {}.", resumed_steps_));
  } else if (context_.restarts != nullptr) {
    context_.restarts->remove();
  }
  if (!case_.inflow.is_steady()) {
    context_.monitor.note(fmt::format("A cycle has {} steps of {} cells.",
                                      flow_->schedule().round_steps(), vessel_.fluid_cells));
  }
  context_.end_stage("setup");
}

void TimeLoop::solve() {
  for (int retries = 0;; ++retries) {
    start(retries == 0);
    const std::optional<Runaway> runaway = follow();
    context_.end_stage("solve");
    if (!runaway) return;
    if (!runaway->shorter_step || retries == kMaxRetries || limits_.time_step) {
      if (context_.restarts != nullptr) context_.restarts->remove();
      throw ConvergenceError("{}{}", runaway->message,
                             limits_.time_step ? ". Or leave `time_step` out" : "");
    }
    longest_step_ = *runaway->shorter_step;
    context_.monitor.note(fmt::format(
        "The flow outran the lattice, so it starts again with steps of {:.3g} s.", longest_step_));
  }
}

std::int64_t TimeLoop::last_step() const {
  const Schedule& schedule = flow_->schedule();
  const double cycles_end =
      schedule.start_steps() + 1.0 * limits_.cycles.value_or(kNever) * schedule.round_steps();
  return std::min<std::int64_t>(limits_.steps.value_or(kNever), std::min(cycles_end, kFarStep));
}

/// The samples from one kept frame to the next, or 0 if none are kept.
std::int64_t TimeLoop::frame_samples() const {
  const bool keeps = context_.frames != nullptr && !case_.inflow.is_steady();
  return keeps ? flow_->schedule().round_samples / case_.frames : 0;
}

void TimeLoop::show_progress() const {
  const Schedule& schedule = flow_->schedule();
  const double past_start = flow_->steps() - schedule.start_steps();
  if (limits_.steps) {
    context_.monitor.step("solving", 1.0 * flow_->steps() / last_step());
  } else if (past_start < 0) {
    context_.monitor.step("starting", 1.0 * flow_->steps() / schedule.start_steps());
  } else if (!case_.inflow.is_steady()) {
    context_.monitor.step(fmt::format("cycle {}", flow_->rounds() + 1),
                          past_start / schedule.round_steps() - flow_->rounds());
  } else {
    const double error = flow_->rounds() > 0 ? std::ranges::min(flow_->history().errors) : 1;
    context_.monitor.step("settling",
                          std::clamp(std::log(error) / std::log(case_.tolerance), 0.0, 1.0));
  }
}

std::optional<Runaway> TimeLoop::follow() {
  constexpr std::int64_t kStride = Schedule::kControlSteps;
  BloodFlow& flow = *flow_;
  const std::int64_t last = last_step();
  // A run goes on exactly only from a whole stride.
  const std::int64_t last_whole = last / kStride * kStride;
  while (flow.steps() < last && !flow.has_converged()) {
    show_progress();
    if (!limits_.steps && !limits_.cycles && flow.has_stalled()) give_up();
    const Timer timer;
    const std::int64_t count = std::min(kStride, last - flow.steps());
    if (auto runaway = flow.proceed(count)) return runaway;
    seconds_ += timer.seconds();
    timed_steps_ += count;
    if (count < kStride) continue;
    keep_frame_if_due();
    if (context_.restarts == nullptr) continue;
    const bool is_due = flow.steps() % kClockSteps == 0 && context_.restarts->is_due();
    if ((is_due || flow.steps() == last_whole) && !flow.has_converged()) {
      context_.restarts->save(flow, longest_step_);
    }
  }
  return std::nullopt;
}

void TimeLoop::give_up() {
  if (context_.restarts != nullptr) context_.restarts->save(*flow_, longest_step_);
  // A failure ends all ranks, so none may fail before the checkpoint is written.
  context_.ranks.reduced(0);
  const bool is_steady = case_.inflow.is_steady();
  throw ConvergenceError(
      "the flow does not {}: after {} steps it still changes by {:.2g}, and the tolerance is {}. "
      "It is fastest near {} mm, where it may be turbulent or need smaller cells. Give {} {} to "
      "take "
      "it as it is{}, or a smaller `cell_size`",
      is_steady ? "become steady" : "repeat", flow_->steps(), flow_->history().errors.back(),
      case_.tolerance, point_text(flow_->fastest_place()), is_steady ? "`steps`" : "`cycles`",
      is_steady ? flow_->steps() : flow_->rounds(),
      context_.restarts != nullptr ? " from the checkpoint" : "");
}

double TimeLoop::mflups() const {
  return seconds_ > 0 ? 1e-6 * vessel_.fluid_cells * timed_steps_ / seconds_ : 0;
}

void TimeLoop::keep_frame_if_due() {
  const std::optional<std::int64_t> sample = flow_->sample();
  const std::int64_t apart = frame_samples();
  if (!sample || apart == 0 || *sample % apart != 0) return;
  const bool is_root = context_.ranks.is_root();
  FlowFrame frame = frame_of(*flow_, static_cast<int>(*sample / apart % case_.frames), is_root);
  if (is_root) context_.frames->keep(std::move(frame));
}

std::vector<FrameStamp> TimeLoop::series() const {
  std::vector<FrameStamp> stamps;
  const Schedule& schedule = flow_->schedule();
  const std::int64_t apart = frame_samples() * schedule.sample_steps;
  if (apart == 0) return stamps;
  const std::int64_t past_start = flow_->steps() - schedule.start_steps();
  const std::int64_t first = std::max<std::int64_t>(past_start / apart - case_.frames + 1, 0);
  for (std::int64_t n = first; n * apart < past_start; ++n) {
    const std::int64_t step = schedule.start_steps() + n * apart;
    stamps.push_back({.phase = static_cast<int>(n % case_.frames),
                      .step = step,
                      .time_step = flow_->units().seconds,
                      .time = flow_->time_at(step)});
  }
  return stamps;
}

}  // namespace voxphys::physics::flow
