#include "flow/vessel/blood_flow.hpp"

#include <fmt/core.h>

namespace voxphys::physics::flow {
namespace {

/// A survey costs half a step, so this keeps the watch for instability under 1% of the time.
constexpr std::int64_t kInspectionSteps = 64;
/// About so many cells stand for the velocity field when two rounds are compared.
constexpr std::int64_t kProbes = 4000;
/// This is half of the imbalance that the manual promises.
constexpr double kMaxImbalance = 5e-4;

enum Peak { kRunningPeak, kLastPeak, kPeakCell };

/// The change in the Euclidean norm, over every `stride`th value from `first` on.
double relative_change(const std::vector<double>& before, const std::vector<double>& after,
                       double minimum_size = 0, std::size_t first = 0, std::size_t stride = 1) {
  if (before.size() != after.size()) return 1;
  double change = 0;
  double size = 0;
  for (std::size_t i = first; i < after.size(); i += stride) {
    change += (after[i] - before[i]) * (after[i] - before[i]);
    size += std::max(after[i] * after[i], minimum_size * minimum_size);
  }
  return size > 0 ? std::sqrt(change / size) : 0;
}

}  // namespace

std::vector<std::vector<double>*> FlowHistory::parts() {
  return {&trace,  &reading,        &running_mean, &mean,   &running_shear, &shear,
          &probes, &probed_reading, &changes,      &errors, &peak};
}

double imbalance(std::span<const double> reading, const Waveform& inflow) {
  double sum = 0;
  for (std::size_t i = 0; i < reading.size(); i += 2) sum += reading[i];
  return std::abs(sum) / std::max(std::abs(inflow.mean()), 0.1 * inflow.peak());
}

BloodFlow::BloodFlow(const Vessel& vessel, const FlowCase& flow, Device& device,
                     Communicator& ranks, double longest_step)
    : VesselLattice(vessel, flow, device, ranks, longest_step) {
  history_.reading.resize(2 * vessel.openings.size());
  history_.running_mean = history_.reading;
}

std::optional<Runaway> BloodFlow::proceed(std::int64_t count) {
  history_.reading = advance(count);
  if (steps() % kInspectionSteps == 0 || count < Schedule::kControlSteps || ends_round()) {
    if (auto runaway = inspect()) return runaway;
  }
  const double span =
      flow().inflow.is_steady() ? schedule().sample_steps : schedule().round_steps();
  for (std::size_t i = 0; i < history_.reading.size(); ++i) {
    history_.running_mean[i] += history_.reading[i] * count / span;
  }
  if (steps() % schedule().sample_steps == 0) {
    take_sample(steps() / schedule().sample_steps - schedule().start_samples);
  }
  return std::nullopt;
}

std::optional<std::int64_t> BloodFlow::sample() const {
  if (steps() % schedule().sample_steps != 0 || steps() < schedule().start_steps())
    return std::nullopt;
  return steps() / schedule().sample_steps - schedule().start_samples;
}

bool BloodFlow::ends_round() const {
  return sample() && *sample() % schedule().round_samples == 0;
}

void BloodFlow::take_sample(std::int64_t number) {
  const bool is_steady = flow().inflow.is_steady();
  // A reading is the mean of some steps.
  history_.trace.push_back(time() - (Schedule::kControlSteps - 1) / 2.0 * units().seconds);
  history_.trace.insert(history_.trace.end(), history_.reading.begin(), history_.reading.end());
  if (number > 0 && !is_steady) {
    add_shear(history_.running_shear, wall_load(), 1.0 / schedule().round_samples);
  }
  if (ends_round()) end_round();
  if (is_steady || ends_round()) std::ranges::fill(history_.running_mean, 0);
}

void BloodFlow::end_round() {
  FlowHistory& past = history_;
  const FlowField probed = field((vessel().fluid_cells / kProbes) | 1);
  const std::vector<double> probes(probed.velocity.begin(), probed.velocity.end());
  const bool is_steady = flow().inflow.is_steady();
  const std::vector<double>& reading = is_steady ? past.running_mean : past.reading;
  // Pressures that pass through zero are measured against the highest dynamic one.
  const double dynamic = flow().blood.density * std::pow(past.peak[kRunningPeak], 2) / 2;
  const double pressures =
      relative_change(past.probed_reading, reading, is_steady ? 0 : dynamic, 1, 2);
  double change = std::max(relative_change(past.probes, probes), pressures);
  past.probes = probes;
  past.probed_reading = reading;
  past.peak[kLastPeak] = std::exchange(past.peak[kRunningPeak], 0);
  if (*sample() == 0) return;

  double error = change;
  if (is_steady) {
    // The changes to come are a geometric series.
    const double ratio = past.changes.empty() ? 1 : change / past.changes.back();
    const double bounded = ratio < 0.9 ? std::max(ratio, 0.5) : 0.9;
    error *= bounded / (1 - bounded);
  } else {
    // Eddies need not repeat for the wall's means to do so.
    error =
        std::min(change, std::max(relative_change(past.shear, past.running_shear),
                                  relative_change(past.mean, past.running_mean, dynamic, 1, 2)));
    past.shear = std::exchange(past.running_shear, {});
  }
  past.changes.push_back(change);
  past.errors.push_back(error);
  past.mean = past.running_mean;
}

bool BloodFlow::has_converged() const {
  return ends_round() && rounds() > 0 && history_.errors.back() <= flow().tolerance &&
         imbalance(history_.mean, flow().inflow) <= kMaxImbalance;
}

bool BloodFlow::has_stalled() const {
  const std::int64_t patience = flow().inflow.is_steady() ? 30 : 4;
  if (!ends_round() || rounds() <= patience) return false;
  const std::span<const double> errors = history_.errors;
  return std::ranges::min(errors.last(patience)) >=
         0.9 * std::ranges::min(errors.first(rounds() - patience));
}

double BloodFlow::peak_speed() const {
  return history_.peak[kLastPeak];
}

Vector3 BloodFlow::fastest_place() const {
  const double* cell = &history_.peak[kPeakCell];
  return vessel().grid.position({cell[0], cell[1], cell[2]});
}

/// A jet is fastest a little way past its throat.
std::int64_t BloodFlow::narrowest_upstream(const Index3& cell) {
  constexpr int kCells = 4;
  const std::array number{lattice().cells().number(cell)};
  const auto [x, y, z] = lattice().sample(number)[0].velocity;
  const Vector3 way = normalised({x, y, z});
  std::int64_t width = width_at(vessel().fluid, cell);
  for (int back = 1; back <= kCells && std::isfinite(way[0]); ++back) {
    Index3 earlier = cell;
    for (int axis = 0; axis < 3; ++axis) earlier[axis] -= std::llround(back * way[axis]);
    if (!vessel().fluid.has(earlier)) break;
    width = std::min(width, width_at(vessel().fluid, earlier));
  }
  return width;
}

std::optional<Runaway> BloodFlow::inspect() {
  // In lattice units, where sound has 0.58.
  constexpr double kMaxSpeed = 0.3;
  constexpr double kWantedSpeed = 0.15;
  // A throat of so few cells cannot hold the layers at its wall above this Reynolds number of a
  // cell.
  constexpr std::int64_t kThroatCells = 3;
  constexpr double kThroatReynolds = 40;
  const Survey survey = lattice().survey();
  const bool is_finite = std::isfinite(survey.peak_speed);
  // Once values are not finite they spread fast, and the last look tells better where they began.
  const auto known = history_.peak.begin() + kPeakCell;
  if (is_finite || steps() <= kInspectionSteps) std::ranges::copy(survey.peak_cell, known);
  Index3 cell{};
  std::copy_n(known, 3, cell.begin());
  const double speed = survey.peak_speed * units().m_per_s();
  double& peak = history_.peak[kRunningPeak];
  peak = flow().inflow.is_steady() ? speed : std::max(peak, speed);
  if (flow().inflow.is_steady() || rounds() == 0) history_.peak[kLastPeak] = peak;

  const double h = units().mm;
  const double reynolds = 1e3 * speed * h / flow().blood.kinematic_viscosity(1e3 * speed / h);
  // An opening cuts the cells at its rim short, which makes no throat.
  const bool is_at_opening = std::ranges::any_of(vessel().openings, [&](const Opening& opening) {
    const Vector3 offset = vessel().position(cell) - opening.centre;
    return std::abs(dot(offset, opening.normal)) < 2 * h && length(offset) < 2 * opening.radius();
  });
  const std::int64_t width =
      reynolds < kThroatReynolds || is_at_opening ? kThroatCells + 1 : narrowest_upstream(cell);
  if (survey.peak_speed < kMaxSpeed && width > kThroatCells) return std::nullopt;
  const std::string place =
      fmt::format("near {} mm after {} steps", point_text(vessel().position(cell)), steps());
  if (width <= kThroatCells) {
    return Runaway{
        fmt::format("the flow is unstable {}: the vessel is only {} cells wide there, too few for "
                    "so fast a flow. "
                    "Give `cell_size` {:.2g}, or less inflow",
                    place, width, width * h / 12)};
  }
  const double rise = std::min(flow().inflow.peak() / std::abs(inflow()), 3.0);
  return Runaway{
      fmt::format(
          "the flow became unstable {}. Give `cell_size` {:.2g}{}, or check `inflow` and `units`",
          place, h / 2, flow().collision == Collision::kCentral ? "" : " or `collision` central"),
      units().seconds * kWantedSpeed / (rise * std::min(survey.peak_speed, 2 * kMaxSpeed))};
}

}  // namespace voxphys::physics::flow
