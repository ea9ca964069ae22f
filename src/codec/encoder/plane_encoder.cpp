#include "codec/encoder/plane_encoder.hpp"

#include <cmath>

#include "codec/encoder/landmark_search.hpp"
#include "codec/landmark_code.hpp"

namespace voxphys::physics::codec {
namespace {

/// Found by search on the pictures `camera` and `astronaut`.
struct Tuning {
  /// Over the coarseness.
  double step;
  /// SearchGoal's, on the second level and on coarser ones.
  std::array<int, 2> sides;
  /// How much dearer a bit is on the second level than on the first, and again on coarser ones.
  double thrift;
};

const Tuning& tuning_of(Diffusion diffusion) {
  static constexpr std::array<Tuning, 3> kTunings{
      {{2.85, {8, 8}, 1.15}, {1.7, {8, 6}, 1.25}, {1.3, {5, 6}, 1}}};
  return kTunings[static_cast<int>(diffusion)];
}

/// The first pass knows no finer landmarks, so it asks less of the coarse levels.
constexpr double kFirstThrift = 1.3;
constexpr int kFirstBlur = 5;

}  // namespace

PlaneEncoder::PlaneEncoder(Pyramid& pyramid) : pyramid_(pyramid), kernels_(pyramid.kernels()) {
  for (const Level& level : pyramid.levels()) {
    const auto plane = [&] { return Plane(level.width(), level.height()); };
    work_.push_back({plane(), plane(), plane(), plane()});
  }
}

void PlaneEncoder::start(Rows wanted, const Model& model) {
  wanted_ = wanted;
  first_ = true;
  prices_.assign(work_.size(), model);
  for (std::size_t i = 0; i < work_.size(); ++i) {
    pyramid_.levels()[i].landmarks.clear();
    const Rows before = work_[i].before.rows();
    const Rows zeros = Plane::zeros(before.width, before.height);
    combine(kernels_, zeros, 0, zeros, work_[i].error.rows());
    if (i == 0) {
      combine(kernels_, wanted, 0, zeros, before);
    } else {
      const Rows sharp = work_[i].promise.rows();
      on_rows(before, kernels_.restrict_to, work_[i - 1].before.rows(), sharp, pyramid_.taps());
      on_rows(before, kernels_.update_error, zeros, sharp, zeros, i == 1 ? 0 : kFirstBlur, before);
    }
  }
}

// The transpose of the interpolation alone. With that of the sweeps too, the landmarks stick where
// they are, and end 0.6 dB worse.
void PlaneEncoder::spread_error() {
  std::vector<Level>& levels = pyramid_.levels();
  combine(kernels_, wanted_, -1, levels[0].solution.rows(), work_[0].error.rows());
  for (int i = 0; i < std::ssize(levels); ++i) {
    std::swap(work_[i].before, levels[i].solution);
    if (i == 0) continue;
    const Rows error = work_[i].error.rows();
    on_rows(error, kernels_.restrict_to, work_[i - 1].error.rows(), error, pyramid_.taps());
  }
}

int PlaneEncoder::step_for(double coarseness) const {
  return coded_step(tuning_of(pyramid_.diffusion()).step * coarseness);
}

void PlaneEncoder::pass(const PlaneSettings& settings, double lambda, std::span<BitWriter> writers,
                        std::span<Model> models, Monitor& monitor) {
  const Tuning& tuning = tuning_of(pyramid_.diffusion());
  if (!first_) spread_error();
  std::vector<Level>& levels = pyramid_.levels();
  std::vector<int> old_steps;
  old_steps.reserve(levels.size());
  for (const Level& level : levels) old_steps.push_back(level.step);
  pyramid_.set(settings);
  for (int i = static_cast<int>(levels.size()) - 1; i >= 0; --i) {
    monitor.check();
    Level& level = levels[i];
    const Work& work = work_[i];
    const Rows error = work.current_error.rows();
    const int side = i == 0 ? 0 : tuning.sides[std::min(i, 2) - 1];
    level.landmarks.scale(1.0 * old_steps[i] / level.step, level.largest_value());
    pyramid_.prepare(i);
    pyramid_.solve(i);
    on_rows(error, kernels_.update_error, work.error.rows(), work.before.rows(),
            level.solution.rows(), side, error);
    pyramid_.relax(i, Plane::zeros(error.width, error.height), {.dense = error}, work.promise,
                   true);
    const double thrift = std::pow(first_ ? kFirstThrift : tuning.thrift, std::min(i, 2));
    search_landmarks(pyramid_, i, {lambda * thrift / std::pow(4, i), side, prices_[i]},
                     work.current_error, work.promise);
    pyramid_.solve(i);
    code_landmarks(writers, models, pyramid_, i);
    prices_[i] = models.back();
  }
  first_ = false;
}

}  // namespace voxphys::physics::codec
