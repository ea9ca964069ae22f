// The arithmetic that both planners of the FFT need: factors, costs and roots of unity.
#pragma once

#include <complex>
#include <vector>

#include "device/program.hpp"
#include "engine/kernels/kernel_options.hpp"

namespace voxphys {

#include "engine/kernels/fft_pass.h"

const Program& fft_program();

/// The radices of the passes, the first pass first. Empty if `length` has a prime factor
/// above kLargestRadix.
std::vector<Index> fft_radices(Index length);

/// Roughly the cycles for each point of a LaneFft. It serves only to choose between plans.
double fft_cost(Index length);

/// The length of the circular convolution in Bluestein's method.
Index bluestein_length(Index length);

/// exp(-2 pi i k / n) to about one unit in the last place, from two tables of sqrt(n) entries.
class UnitRoots {
 public:
  explicit UnitRoots(Index n);

  /// For 0 <= k < n.
  std::complex<double> operator()(Index k) const {
    const std::complex<double> a = coarse_[k >> shift_];
    const std::complex<double> b = fine_less_one_[k & ((Index{1} << shift_) - 1)];
    return {a.real() + (a.real() * b.real() - a.imag() * b.imag()),
            a.imag() + (a.real() * b.imag() + a.imag() * b.real())};
  }

 private:
  int shift_;
  std::vector<std::complex<double>> coarse_;
  std::vector<std::complex<double>> fine_less_one_;
};

/// The passes of a length that has radices, the last pass first.
template <class Real>
class FftPasses {
 public:
  explicit FftPasses(Index length);
  /// Not copied, since the passes point into the table.
  FftPasses(FftPasses&&) noexcept = default;

  const FftPass<Real>* data() const { return passes_.data(); }

 private:
  std::vector<FftPass<Real>> passes_;
  std::vector<std::complex<Real>> table_;
};

/// Bluestein's method writes jk as (j^2 + k^2 - (k - j)^2) / 2, so that a transform is a product
/// with a chirp, a convolution with its conjugate, and another product with the chirp.
///
/// Fills `chirp` with exp(-pi i j^2 / length), and `filter` with the `padded` values to convolve
/// with, divided by `padded`.
template <class Real>
void fill_chirp(Index length, std::complex<Real>* chirp, Index padded, std::complex<Real>* filter) {
  const UnitRoots roots(2 * length);
  std::fill_n(filter, padded, 0);
  for (Index j = 0, square = 0; j < length; square += 2 * j++ + 1) {
    if (square >= 2 * length) square -= 2 * length;
    const std::complex<double> root = roots(square);
    chirp[j] = root;
    filter[j] = filter[j == 0 ? 0 : padded - j] = std::conj(root) / static_cast<double>(padded);
  }
}

/// An array of complex numbers is one of (re, im) pairs.
template <class Real>
const Real* pairs(const std::complex<Real>* values) {
  return reinterpret_cast<const Real*>(values);
}

template <class Real>
Real* pairs(std::complex<Real>* values) {
  return reinterpret_cast<Real*>(values);
}

}  // namespace voxphys
