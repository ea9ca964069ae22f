#include "codec/encoder/rate_control.hpp"

#include <cmath>
#include <numeric>

namespace voxphys::physics::codec {
namespace {

/// Bytes fall with this power of the coarseness.
constexpr double kExponent = 1.2;
/// What is kept of the past at each frame.
constexpr double kMemory = 0.9;

double sum_of(const std::deque<double>& needs) {
  return std::accumulate(needs.begin(), needs.end(), 0.0);
}

double coarseness_for(double need, double bytes) {
  return std::clamp<double>(std::pow(need / std::max(bytes, 1.0), 1 / kExponent), 0.5, 4 * kLimit);
}

}  // namespace

double RateControl::fineness(bool is_key) const {
  return is_key && key_interval_ > 1 ? 0.75 : 1;
}

std::deque<double> RateControl::needs_of(const std::deque<Array<std::byte>>& frames,
                                         std::size_t count) {
  std::deque<double> needs;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_key = encoder_.start(frames[i], i % key_interval_ == 0, coarseness_);
    const CodedFrame coded = encoder_.fit({coarseness_ * fineness(is_key)}, 1);
    encoder_.accept(coded);
    needs.push_back(static_cast<double>(coded.payload.size()) * std::pow(coarseness_, kExponent));
  }
  return needs;
}

void RateControl::rehearse(const std::deque<Array<std::byte>>& frames, double bytes) {
  if (frames.size() == 1) return;
  for (int turn = 0; turn < 8; ++turn) {
    const std::deque<double> needs = needs_of(frames, 2);
    const double need = needs[0] + needs[1] * static_cast<double>(frames.size() - 1);
    const double tried = std::exchange(coarseness_, coarseness_for(need, bytes));
    if (std::abs(std::log(coarseness_ / tried)) < 0.3) break;
  }
  rehearsed_ = needs_of(frames, frames.size());
  usual_ = (sum_of(rehearsed_) - rehearsed_[0]) / static_cast<double>(frames.size() - 1);
  foreseen_ = 3 * usual_;
  needed_ = 1.1 * foreseen_;  // Later passes add bytes
  coarseness_ = coarseness_for(sum_of(rehearsed_) * needed_ / foreseen_, bytes);
}

CodedFrame RateControl::fit(bool is_key, double left, std::size_t count) {
  const auto fill = [&](double bytes) {
    return encoder_.fit({coarseness_, FrameGoal::Kind::kBytes, std::floor(bytes)}, passes_);
  };
  if (count == 1) return fill(left);
  const double need = sum_of(rehearsed_) * needed_ / foreseen_ +
                      usual_ * static_cast<double>(count - rehearsed_.size());
  coarseness_ = std::clamp(coarseness_for(need, left), coarseness_ / 1.3, coarseness_ * 1.3);
  CodedFrame coded = encoder_.fit({coarseness_ * fineness(is_key)}, passes_);
  // However hard a frame is, the others in sight keep a fifth of an equal share.
  const double max_bytes =
      left * (1 - 0.2 * static_cast<double>(count - 1) / static_cast<double>(count));
  if (static_cast<double>(coded.payload.size()) > max_bytes) {
    coded = fill(max_bytes);
    coarseness_ = std::min<double>(coded.coarseness / fineness(is_key), 4 * kLimit);
  }
  const double found = static_cast<double>(coded.payload.size()) * std::pow(coarseness_, kExponent);
  if (fineness(is_key) == 1) usual_ += (1 - kMemory) * (found - usual_);
  if (!rehearsed_.empty()) {
    needed_ = kMemory * needed_ + found;
    foreseen_ = kMemory * foreseen_ + rehearsed_.front();
    rehearsed_.pop_front();
  }
  return coded;
}

}  // namespace voxphys::physics::codec
