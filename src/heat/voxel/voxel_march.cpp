#include "heat/voxel/voxel_march.hpp"

namespace voxphys {
namespace {

/// At the very limit, a checkerboard of temperatures would never fade.
constexpr double kStableShare = 0.9;
/// Up to about so many explicit steps cost less than adaptive implicit ones.
constexpr double kMostExplicitSteps = 2000;
/// These keep the error of a first-order scheme near 0.2% where stability asks for fewer.
constexpr double kLeastExplicitSteps = 200;
constexpr double kLeastImplicitSteps = 40;
constexpr double kMostSteps = 1e6;
constexpr int kMostHalvings = 36;
/// Of one adaptive step as backward Euler would make it, against the range of all temperatures so
/// far. A scheme of second order stays well below its bound.
constexpr double kFirstOrderError = 2e-4;
constexpr double kSecondOrderError = 2e-3;
/// A look at all nodes costs as much as an explicit step, so it follows only so many, but for the
/// first few after the start and after a load has turned.
constexpr std::int64_t kStepsPerLook = 8;
constexpr std::int64_t kWatchedSteps = 32;
constexpr double kLeastTurn = 1e-3;
constexpr double kDoseTemperature = 43;

class Marcher {
 public:
  Marcher(VoxelSolver& solver, const TimePlan& plan, MarchObserver& observer)
      : solver_(solver), system_(solver.system()), plan_(plan), observer_(observer) {
    Engine& engine = system_.engine();
    outcome_.doses = engine.allocate_reals(system_.nodes());
    outcome_.peaks = engine.allocate_reals(system_.nodes());
    engine.run_each("fill_zero", system_.nodes(), outcome_.doses);
    engine.run_each("add_scaled", system_.nodes(), 0.0, 1.0, system_.rises(), outcome_.peaks);
    seen_ = solver.extremes(system_.rises());
  }

  MarchOutcome run() {
    plan_.halvings > 0 ? run_adaptive() : run_fixed();
    offer_frame(plan_.duration);
    look(plan_.duration, plan_.duration);
    system_.engine().run_each("find_extremes", system_.nodes(), outcome_.doses, 0.0, outcome_.doses,
                              solver_.pairs());
    outcome_.greatest_dose = solver_.read_extremes(HUGE_VAL).greatest;
    return outcome_;
  }

 private:
  double range() const { return seen_.greatest - seen_.least; }

  void offer_frame(double time) {
    if (observer_.wants_frame(time)) observer_.write_frame(time);
  }

  /// The dose follows the trapezoidal rule, so a look needs the time of the next one.
  void look(double time, double next) {
    system_.engine().run_each("observe", system_.nodes(), system_.rises(),
                              system_.reference() - kDoseTemperature, (next - last_look_) / 2 / 60,
                              outcome_.doses, outcome_.peaks, solver_.pairs());
    last_look_ = time;
    const Extremes now = solver_.read_extremes();
    seen_ = {std::min(seen_.least, now.least), std::max(seen_.greatest, now.greatest)};
    observer_.record(time, now);
    system_.mesh().monitor().step("solving", time / plan_.duration);
  }

  /// How far any course departs from a straight line between two times, against its range.
  double bend(double from, double to) const {
    double greatest = 0;
    const auto include = [&](const TimeCourse& course) {
      if (!course.is_constant())
        greatest = std::max(greatest, course.bend(from, to) / course.span());
    };
    for (const HeatBoundary& each : system_.mesh().model().boundaries) include(each.course);
    for (const HeatSource& each : system_.mesh().model().sources) include(each.course);
    return greatest;
  }

  void run_fixed() {
    const auto count =
        static_cast<std::int64_t>(std::ceil(plan_.duration / plan_.step * (1 - 1e-9)));
    const auto time = [&](std::int64_t i) { return i >= count ? plan_.duration : i * plan_.step; };
    std::int64_t last_turn = 0;
    const auto deserves_look = [&](std::int64_t i) {
      if (i == count || plan_.theta > 0) return true;
      if (bend(time(i - 1), time(i + 1)) > kLeastTurn) last_turn = i;
      return i < last_turn + kWatchedSteps || i % kStepsPerLook == 0 ||
             intervals_ended(time(i) / plan_.duration, plan_.intervals) >
                 intervals_ended(time(i - 1) / plan_.duration, plan_.intervals);
    };
    for (std::int64_t& i = outcome_.steps; i < count;) {
      offer_frame(time(i));
      std::int64_t end = i + 1;
      while (!deserves_look(end)) ++end;
      look(time(i), time(end));
      for (; i < end; ++i) {
        if (plan_.theta == 0) {
          solver_.step_explicitly(time(i), time(i + 1));
        } else {
          solver_.try_step(time(i), time(i + 1), plan_.theta, range());
          solver_.accept_step();
        }
      }
    }
  }

  /// By how much a held temperature bends within a step, which sees only its ends.
  double held_error(double from, double to) const {
    double error = 0;
    for (const HeatBoundary& each : system_.mesh().model().boundaries) {
      error = std::max(error, each.course.bend(from, to) * std::abs(each.temperature.value_or(0)));
    }
    return error;
  }

  /// Steps are powers of two of the shortest, so they seldom change and end on the intervals.
  void run_adaptive() {
    const std::int64_t longest = std::int64_t{1} << plan_.halvings;
    const std::int64_t end = std::llround(plan_.duration / plan_.step) * longest;
    const auto time = [&](std::int64_t tick) { return plan_.duration * (1.0 * tick / end); };
    const double allowed = plan_.theta.value_or(0.5) == 0.5 ? kSecondOrderError : kFirstOrderError;
    for (std::int64_t tick = 0, length = 1; tick < end;) {
      const double from = time(tick);
      const double to = time(tick + length);
      solver_.try_step(from, to, plan_.theta, range());
      const auto [change, error] = solver_.change_and_error();
      // Against what is allowed. The error grows with the square of the step.
      const double excess =
          std::max(error, held_error(from, to)) / (allowed * std::max({range(), change, 1e-9}));
      if (excess > 2 && length > 1) {
        length = std::max<std::int64_t>(1, length >> std::min(8, 1 + std::ilogb(excess) / 2));
        continue;
      }
      offer_frame(from);
      look(from, to);
      solver_.accept_step();
      ++outcome_.steps;
      tick += length;
      if (excess < 0.3 && length < longest && tick % (2 * length) == 0) length *= 2;
    }
  }

  VoxelSolver& solver_;
  VoxelSystem& system_;
  TimePlan plan_;
  MarchObserver& observer_;
  MarchOutcome outcome_;
  Extremes seen_{};
  double last_look_ = 0;
};

}  // namespace

TimePlan plan_time(const TimeOptions& options, double stable_step) {
  const double duration = options.duration;
  const double needed = duration / (kStableShare * stable_step);
  TimePlan plan{duration, options.theta, duration / options.intervals, 0, options.intervals};
  if (!plan.theta && options.step) plan.theta = 1;
  if (!plan.theta && needed <= kMostExplicitSteps) plan.theta = 0;
  if (options.step) {
    plan.step = std::min(*options.step, duration);
  } else if (plan.theta.value_or(1) < 0.5) {
    plan.step /= std::ceil(std::max(needed, kLeastExplicitSteps) / options.intervals);
  } else {
    plan.step /= std::ceil(kLeastImplicitSteps / options.intervals);
    plan.halvings =
        std::clamp<double>(std::ceil(std::log2(plan.step / stable_step)), 3, kMostHalvings);
  }
  if (duration / plan.step > kMostSteps) {
    throw InputError("that would take {:.3g} steps in time, and at most {:g} are allowed",
                     duration / plan.step, kMostSteps);
  }
  return plan;
}

MarchOutcome march(VoxelSolver& solver, const TimePlan& plan, MarchObserver& observer) {
  const double theta = plan.theta.value_or(1);
  const double stable_step = solver.system().stable_step();
  if (plan.step * (1 - 2 * theta) > stable_step * (1 + 1e-9)) {
    throw ConvergenceError("with a theta of {}, steps above {:.4g} s are unstable", theta,
                           stable_step / (1 - 2 * theta));
  }
  return Marcher(solver, plan, observer).run();
}

}  // namespace voxphys
