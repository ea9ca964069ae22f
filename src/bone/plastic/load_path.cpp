#include "bone/plastic/load_path.hpp"

#include <cmath>

namespace voxphys::physics::bone {
namespace {

/// Steps aim to end this share of the load away from the last segment's line, and are taken again
/// if they end twice as far. A chord misses the curve by at most a quarter of that distance.
constexpr double kBend = 0.007;
/// The lengths of steps are bounded by these shares of the whole displacement.
constexpr double kLongestStep = 0.1;
constexpr double kShortestStep = 1e-4;
/// A step may be this much longer than planned, so that it leaves no short one behind.
constexpr double kStretch = 1.2;
/// The step through the yield point is held to no less than this share of the usual bend.
constexpr double kMinYieldBend = 0.02;
/// How often a step that does not converge is halved.
constexpr int kMaxCuts = 3;
/// From one step to the next, the length changes by a factor within these bounds.
constexpr double kMinStepFactor = 0.25;
constexpr double kMaxStepFactor = 2;
/// Single precision does not meet a given load more closely.
constexpr double kLoadPrecision = 1e-6;

}  // namespace

double slope_before(const LoadCurve& curve, std::size_t point) {
  return (curve[point].load - curve[point - 1].load) /
         (curve[point].displacement - curve[point - 1].displacement);
}

std::optional<CurvePoint> offset_yield(const LoadCurve& curve, double offset) {
  const double stiffness = slope_before(curve, 1);
  for (std::size_t i = 2; i < curve.size(); ++i) {
    const double excess = curve[i].displacement - curve[i].load / stiffness - offset;
    if (excess < 0) continue;
    const double slope = slope_before(curve, i);
    const double back = excess / (1 - slope / stiffness);
    return CurvePoint{curve[i].displacement - back, curve[i].load - slope * back};
  }
  return std::nullopt;
}

void LoadPath::resume(PathProgress progress) {
  progress_ = std::move(progress);
  length_ = progress_.curve.back().displacement - progress_.curve.end()[-2].displacement;
}

double LoadPath::fraction() const {
  const CurvePoint& last = progress_.curve.back();
  return plan_.load ? last.load / *plan_.load : last.displacement / plan_.displacement;
}

bool LoadPath::done() const {
  return fraction() >= (plan_.load ? 1 - std::max(plan_.tolerance, kLoadPrecision) : 1);
}

void LoadPath::advance() {
  LoadCurve& curve = progress_.curve;
  if (curve.back().displacement >= plan_.displacement) {
    throw ConvergenceError(
        "the bone gives way before it carries this load. Give a deformation in "
        "its place to find the ultimate load.");
  }
  curve.push_back(curve.size() == 1 ? elastic_step() : plastic_step());
  step_.commit();
}

void LoadPath::stretch_to(double end) {
  const double length = end - progress_.curve.back().displacement;
  step_.scale(length / length_);
  length_ = length;
}

CurvePoint LoadPath::elastic_step() {
  // Yield depends on the sense of the test, so that comes first.
  stretch_to(plan_.load ? std::min(plan_.displacement, *plan_.load / plan_.stiffness)
                        : plan_.displacement);
  const double demand = step_.demand();
  if (demand > 1 + kShortestStep) stretch_to(length_ / demand);
  progress_.next_step = std::max(length_, kLongestStep * plan_.displacement / 4);
  return {length_, plan_.stiffness * length_};
}

double LoadPath::next_end(double length) const {
  const LoadCurve& curve = progress_.curve;
  const CurvePoint& last = curve.back();
  length =
      std::clamp(length, kShortestStep * plan_.displacement, kLongestStep * plan_.displacement);
  if (plan_.steps) {
    const double parts = 1.0 * *plan_.steps;
    // First yield stands in for a mark that lies just beyond it. Other steps end on theirs.
    const double slack = curve.size() == 2 ? 1e-3 : 1e-9;
    const double part =
        std::min(parts, std::floor(parts * last.displacement / plan_.displacement + slack) + 1);
    const double mark = plan_.displacement * (part / parts);
    const double left = mark - last.displacement;
    if (left <= kStretch * length) return mark;
    return last.displacement + left / std::ceil(left / length);
  }
  // The curve bends down, so its last slope does not lead past the load.
  if (const double slope = slope_before(curve, curve.size() - 1); plan_.load && slope > 0) {
    length = std::min(length, (*plan_.load - last.load) / slope);
  }
  return last.displacement + kStretch * length >= plan_.displacement ? plan_.displacement
                                                                     : last.displacement + length;
}

/// The offset line cuts the curve at a flat angle where little of the slope is lost, and the error
/// of the chord then moves the yield point that much farther.
double LoadPath::allowed_bend(const CurvePoint& end) const {
  const CurvePoint& start = progress_.curve.back();
  const auto permanent = [&](const CurvePoint& at) {
    return at.displacement - at.load / plan_.stiffness;
  };
  if (permanent(start) >= plan_.offset || permanent(end) < plan_.offset) return kBend;
  const double lost_slope =
      (permanent(end) - permanent(start)) / (end.displacement - start.displacement);
  return kBend * std::clamp(lost_slope, kMinYieldBend, 1.0);
}

CurvePoint LoadPath::plastic_step() {
  const Analysis& analysis = step_.cells().analysis();
  const double energy_unit = analysis.modulus_unit() * std::pow(analysis.length_unit(), 3);
  const CurvePoint last = progress_.curve.back();
  const double slope = slope_before(progress_.curve, progress_.curve.size() - 1);
  const std::int64_t iterations_before = step_.iterations();
  double end = next_end(progress_.next_step);
  for (int cuts = 0;; end = next_end(progress_.next_step)) {
    stretch_to(end);
    const double expected = last.load + slope * length_;
    const std::optional<double> work = step_.balance(plan_.tolerance, plan_.max_iterations);
    if (!work) {
      if (cuts++ == kMaxCuts) {
        throw ConvergenceError(
            "load step {} did not converge in {} iterations. Raise `max_iterations` or "
            "`tolerance`, or add a little `hardening`.",
            progress_.curve.size(), plan_.max_iterations);
      }
      progress_.next_step = length_ / 2;
      continue;
    }
    // The increment is nearly the tangent of the path, so errors at free nodes hardly enter the
    // load.
    const double load = *work * energy_unit / length_;
    const double bend = std::abs(load - expected) / load;
    const double allowed = allowed_bend({end, load});
    progress_.next_step =
        length_ * std::clamp(std::sqrt(allowed / bend), kMinStepFactor, kMaxStepFactor);
    if (bend <= 2 * allowed || length_ <= 2 * kShortestStep * plan_.displacement) {
      return {end, load, step_.iterations() - iterations_before};
    }
  }
}

}  // namespace voxphys::physics::bone
