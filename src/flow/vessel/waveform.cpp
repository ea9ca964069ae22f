#include "flow/vessel/waveform.hpp"

#include <algorithm>
#include <numbers>

namespace voxphys::physics::flow {

using std::numbers::pi;

Waveform::Waveform(std::vector<double> times, std::vector<double> flows, double period)
    : times_(std::move(times)), flows_(std::move(flows)) {
  const std::size_t count = times_.size();
  times_.push_back(period);
  flows_.push_back(flows_[0]);
  for (std::size_t i = 0; i <= count; ++i) {
    // That of the parabola through three samples, with the limit of Fritsch and Carlson (1980).
    const std::size_t earlier = (i + count - 1) % count;
    const std::size_t later = i % count;
    const double before = times_[earlier + 1] - times_[earlier];
    const double after = times_[later + 1] - times_[later];
    const double left = (flows_[earlier + 1] - flows_[earlier]) / before;
    const double right = (flows_[later + 1] - flows_[later]) / after;
    const double limit = left * right > 0 ? 3 * std::min(std::abs(left), std::abs(right)) : 0;
    slopes_.push_back(
        std::clamp((left * after + right * before) / (before + after), -limit, limit));
  }

  constexpr int kHarmonics = 24;
  constexpr int kSamples = 4096;
  harmonics_.resize(kHarmonics + 1);
  for (int i = 0; i < kSamples; ++i) {
    const double flow = (*this)(period * i / kSamples) / kSamples;
    for (int n = 0; n <= kHarmonics; ++n) {
      harmonics_[n] += (n == 0 ? 1 : 2) * flow * std::polar(1.0, -2 * pi * n * i / kSamples);
    }
  }
}

double Waveform::operator()(double time) const {
  if (is_steady()) return flows_[0];
  time -= period() * std::floor(time / period());
  const auto i = std::upper_bound(times_.begin() + 1, times_.end() - 1, time) - times_.begin() - 1;
  const double span = times_[i + 1] - times_[i];
  const double rise = flows_[i + 1] - flows_[i];
  const double s = (time - times_[i]) / span;
  const double bend = (1 - s) * (slopes_[i] * span - rise) - s * (slopes_[i + 1] * span - rise);
  return flows_[i] + s * (rise + (1 - s) * bend);
}

double Waveform::peak() const {
  const auto [low, high] = std::ranges::minmax(flows_);
  return std::max(-low, high);
}

double Waveform::rms_of_derivative(int order) const {
  double squares = order == 0 ? mean() * mean() : 0;
  for (std::size_t n = 1; n < harmonics_.size(); ++n) {
    squares += std::norm(harmonics_[n] * std::pow(2 * pi * n / period(), order)) / 2;
  }
  return std::sqrt(squares);
}

}  // namespace voxphys::physics::flow
