#include "bone/plastic/yield_test.hpp"

#include <cmath>

#include "bone/plastic/plastic_fields.hpp"
#include "bone/plastic/plastic_state.hpp"
#include "bone/plastic/yield_law.hpp"

namespace voxphys::physics::bone {
namespace {

/// The elastic solve gives the stiffness, and so has at least the accuracy of a linear test.
constexpr double kElasticTolerance = 1e-6;
/// Below this tolerance the load steps need double precision.
constexpr double kSingleStepTolerance = 1e-6;
/// A load step has two vectors beyond those of a linear solve.
constexpr double kStepVectors = 2;
/// A curve that ends steeper than this share of its elastic slope has not levelled off.
constexpr double kLevelSlope = 0.05;

}  // namespace

SolverOptions for_load_steps(SolverOptions options) {
  if (options.tolerance < kSingleStepTolerance) options.method.precision = Precision::kDouble;
  return options;
}

double plastic_bytes_per_element(const Model& model, Precision precision) {
  const double reals =
      double{kRecordFields} + kStepVectors * 3 * count_nodes(model.bone) / model.bone.count();
  return reals * real_bytes(precision);
}

YieldTest::YieldTest(Analysis& analysis, const Loading& loading, const YieldLaw& law,
                     const PlasticityOptions& options, const Accuracy& accuracy)
    : loading_(loading),
      elastic_(analysis.solve(loading.mechanics.load,
                              {.tolerance = std::min(accuracy.tolerance, kElasticTolerance),
                               .max_iterations = accuracy.max_iterations})),
      plan_(plan_load(analysis, loading, elastic_.energy, options, accuracy)),
      cells_(analysis, law) {
  require_yield_below_modulus(law, cells_.max_modulus());
}

std::uint64_t YieldTest::fingerprint() const {
  const std::array settings{plan_.sense() * plan_.displacement, plan_.load.value_or(0),
                            1.0 * plan_.steps.value_or(0), plan_.tolerance};
  return fingerprint_of(cells_, loading_.mechanics.load, settings);
}

void YieldTest::run(StepStore* store, Monitor& monitor) {
  LoadStep step(cells_, monitor);
  LoadPath path(step, plan_);
  if (store != nullptr) store->restore(path);
  resumed_steps_ = std::ssize(path.progress().curve) - 1;
  if (resumed_steps_ > 0) monitor.note(fmt::format("Going on after load step {}.", resumed_steps_));
  while (!path.done()) {
    monitor.step("loading", path.fraction());
    path.advance();
    if (store != nullptr) store->after_step(path);
  }
  curve_ = path.progress().curve;
  curve_[1].iterations = std::ssize(elastic_.history);
}

PlasticityResult YieldTest::result() {
  double yielded = 0;
  double max_strain = 0;
  for (const double strain : plastic_strain(cells_)) {
    yielded += strain > 0 ? 1 : 0;
    max_strain = std::max(max_strain, strain);
  }
  const Analysis& analysis = cells_.analysis();
  const double stiffness = slope_before(curve_, 1);
  return {.test = loading_.test,
          .axis = static_cast<Axis>(loading_.axis),
          .law = cells_.law(),
          .curve = curve_,
          .gauge = plan_.gauge,
          .offset = plan_.offset,
          .stiffness = stiffness,
          .yield = offset_yield(curve_, plan_.offset),
          .ultimate_load = std::ranges::max(curve_, {}, &CurvePoint::load).load,
          .final_slope_ratio = slope_before(curve_, curve_.size() - 1) / stiffness,
          .yielded_elements = std::llround(analysis.ranks().reduced(yielded)),
          .max_plastic_strain = analysis.ranks().reduced(max_strain, Reduction::kMax),
          .resumed_steps = resumed_steps_,
          .specimen = record_of(loading_.specimen, analysis.model()),
          .precision = analysis.precision()};
}

std::vector<std::string> curve_notes(const PlasticityResult& result) {
  std::vector<std::string> notes;
  if (!result.yield) notes.emplace_back("The test ends before the yield point.");
  if (result.final_slope_ratio > kLevelSlope) {
    notes.emplace_back("The curve still rises: the ultimate load is that at the end of the test.");
  }
  return notes;
}

}  // namespace voxphys::physics::bone
