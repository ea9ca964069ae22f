// The record that the FFT's planner and its kernels both read.
#pragma once

enum {
  /// A length with a larger prime factor goes through Bluestein's convolution.
  kLargestRadix = 47,
};

/// Joins `radix` transforms of length `span` into one (decimation in time).
template <class Real>
struct FftPass {
  std::int64_t radix, span;
  /// exp(-2 pi i r k / (radix span)) as (re, im), for 0 < k < span and, faster, 0 < r < radix.
  const Real* twiddles;
  /// exp(-2 pi i r / m) as (re, im), for r < m, where m is the odd part of the radix.
  const Real* roots;
};
