#include "engine/kernels/fft_plan.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "engine/kernels/lane_fft.hpp"

namespace voxphys {
namespace {

/// Cycles for each point of one pass.
double pass_cost(Index radix) {
  if (radix == 16) return 4.2;
  if (radix > 10) return 2 + 0.6 * radix;
  return 2 + radix * (radix % 2 == 0 ? 0.08 : 0.16);
}

/// Takes factors out of `rest` as passes of this radix.
void take(Index radix, Index& rest, std::vector<Index>& radices) {
  for (; rest % radix == 0; rest /= radix) radices.push_back(radix);
}

}  // namespace

std::vector<Index> fft_radices(Index length) {
  if (length == 1) return {1};
  std::vector<Index> radices;
  int twos = std::countr_zero(static_cast<std::uint64_t>(length));
  Index odd = length >> twos;
  take(9, odd, radices);
  for (Index prime = 3; prime <= kLargestRadix && odd > 1; prime += 2) take(prime, odd, radices);
  if (odd > 1) return {};
  // Twos that no radix 8 takes ride with a 3 or a 5, or make a 16.
  const auto riders = std::ranges::count_if(radices, [](Index r) { return r == 3 || r == 5; });
  if (twos % 3 <= riders) {
    for (Index& radix : radices) {
      if (twos % 3 == 0 || (radix != 3 && radix != 5)) continue;
      radix *= 2;
      --twos;
    }
  }
  if (twos % 3 == 1 && twos > 1) {
    radices.push_back(16);
    twos -= 4;
  }
  for (; twos > 0; twos -= 3) radices.push_back(Index{1} << std::min(twos, 3));
  // The first pass has no twiddles, which saves the most on the largest radix.
  std::ranges::sort(radices, std::greater{});
  return radices;
}

double fft_cost(Index length) {
  const std::vector<Index> radices = fft_radices(length);
  if (radices.empty()) {
    const Index padded = bluestein_length(length);
    return 4 + (2 * fft_cost(padded) + 2) * padded / length;
  }
  double cost = 0;
  for (const Index radix : radices) cost += pass_cost(radix);
  return cost;
}

Index fast_fft_size(Index at_least) {
  auto best = static_cast<Index>(std::bit_ceil<std::uint64_t>(std::max<Index>(at_least, 1)));
  for (Index fives = 1; fives < best; fives *= 5) {
    for (Index odd = fives; odd < best; odd *= 3) {
      Index size = odd;
      while (size < at_least) size *= 2;
      best = std::min(best, size);
    }
  }
  return best;
}

Index bluestein_length(Index length) {
  // A multiple of a power of two fills the lanes and takes few passes.
  const Index unit = length < 64 ? 8 : length < 1024 ? 32 : 256;
  return unit * fast_fft_size(parts_of(2 * length - 1, unit));
}

UnitRoots::UnitRoots(Index n)
    : shift_(n <= 64 ? 0
                     : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2 - 1) {
  constexpr double kQuarterTurn = std::numbers::pi / 2;
  for (Index k = 0; k < n; k += Index{1} << shift_) {
    // Whole quarter turns are exact, and leave an angle whose rounding hardly counts.
    const Index quarters = (4 * k + n / 2) / n;
    std::complex<double> root = std::polar(1.0, -kQuarterTurn * (4 * k - quarters * n) / n);
    for (Index i = 0; i < quarters; ++i) root = {root.imag(), -root.real()};
    coarse_.push_back(root);
  }
  for (Index k = 0; k < Index{1} << shift_; ++k) {
    const std::complex<double> half = std::polar(1.0, -2 * kQuarterTurn * k / n);
    fine_less_one_.emplace_back(-2 * half.imag() * half.imag(), 2 * half.real() * half.imag());
  }
}

template <class Real>
FftPasses<Real>::FftPasses(Index length) {
  const UnitRoots roots(length);
  const std::vector<Index> radices = fft_radices(length);
  table_.reserve(length + kLargestRadix * radices.size());
  const auto end = [&] { return pairs(table_.data() + table_.size()); };
  Index span = 1;
  for (const Index radix : radices) {
    FftPass<Real> pass{.radix = radix, .span = span, .roots = end()};
    const Index odd = radix >> std::countr_zero(static_cast<std::uint64_t>(radix));
    for (Index r = 0; r < odd; ++r) table_.emplace_back(roots(length / odd * r));
    if (span > 1) pass.twiddles = end();
    const Index step = length / (radix * span);
    for (Index k = 1; k < span; ++k) {
      for (Index r = 1; r < radix; ++r) table_.emplace_back(roots(step * r * k));
    }
    passes_.insert(passes_.begin(), pass);
    span *= radix;
  }
}

template class FftPasses<float>;
template class FftPasses<double>;

}  // namespace voxphys
