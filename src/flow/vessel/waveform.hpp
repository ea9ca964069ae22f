// A flow that is steady, or repeats.
#pragma once

#include <complex>
#include <vector>

namespace voxphys::physics::flow {

/// Times are in s, and flows in mL/s.
class Waveform {
 public:
  explicit Waveform(double steady_flow = 0) : flows_{steady_flow}, harmonics_{steady_flow} {}
  /// Times rise from 0, and stay below the period. Cubics that do not overshoot join the samples.
  Waveform(std::vector<double> times, std::vector<double> flows, double period);

  bool is_steady() const { return times_.empty(); }
  double period() const { return times_.back(); }
  double operator()(double time) const;
  double mean() const { return harmonics_[0].real(); }
  /// The maximum magnitude.
  double peak() const;
  /// The flow is nearly the real part of the sum of these, each times exp(2 pi i n t / period).
  const std::vector<std::complex<double>>& harmonics() const { return harmonics_; }
  /// The root mean square of the harmonics' derivative of this order in time.
  double rms_of_derivative(int order) const;

 private:
  /// The last of each repeats the first, a period later.
  std::vector<double> times_, flows_, slopes_;
  std::vector<std::complex<double>> harmonics_;
};

}  // namespace voxphys::physics::flow
