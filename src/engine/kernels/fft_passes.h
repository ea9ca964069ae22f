// The passes of the FFT over points. lane_fft.hpp draws a point.
//
// A backward transform is a forward one with the real and imaginary parts swapped on both sides.
#pragma once

#include "engine/kernels/fft_butterflies.h"

using Pass = FftPass<Real>;

/// A point is a register at its address and another `other` Reals from there.
enum class Parts {
  /// They are the real and the imaginary parts.
  kSplit,
  /// They hold (re, im) pairs.
  kPairs,
  kSwappedPairs
};

/// The points of a line.
struct Line {
  Real* first;
  Index stride, other;
  /// Points from here on read as zero and are not written.
  const Real* end;
  Parts parts;
};

INLINE Complex from_pairs(Vector low, Vector high) {
  return {permuted<kWidth>(low, high, [](int lane) { return 2 * lane; }),
          permuted<kWidth>(low, high, [](int lane) { return 2 * lane + 1; })};
}

/// The low and the high register.
INLINE Complex to_pairs(Vector re, Vector im) {
  return {permuted<kWidth>(re, im, [](int i) { return i / 2 + i % 2 * kWidth; }),
          permuted<kWidth>(re, im, [](int i) { return (kWidth + i) / 2 + i % 2 * kWidth; })};
}

/// kLargestRadix stands for any odd radix.
template <int kRadix, class Step>
INLINE void each_leg(int radix, const Step& step) {
  if constexpr (kRadix == kLargestRadix) {
    for (int r = 0; r < radix; ++r) step(r);
  } else {
    UNROLL for (int r = 0; r < kRadix; ++r) step(r);
  }
}

template <int kRadix>
INLINE void load_legs(const Line& in, const Real* place, Index leg, int radix, Complex* x) {
  each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA {
    x[r] = __builtin_expect(place < in.end, 1) ? Complex{load(place), load(place + in.other)}
                                               : Complex{};
    advance(place, leg);
  });
  if (in.parts == Parts::kSplit) return;
  each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA { x[r] = from_pairs(x[r].re, x[r].im); });
  if (in.parts == Parts::kPairs) return;
  each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA { x[r] = {x[r].im, x[r].re}; });
}

template <int kRadix>
INLINE void store_legs(const Line& out, Real* place, Index leg, int radix, Complex* x) {
  if (out.parts == Parts::kPairs) {
    each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA { x[r] = to_pairs(x[r].re, x[r].im); });
  } else if (out.parts == Parts::kSwappedPairs) {
    each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA { x[r] = to_pairs(x[r].im, x[r].re); });
  }
  each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA {
    if (__builtin_expect(place < out.end, 1)) {
      store(place, x[r].re);
      store(place + out.other, x[r].im);
    }
    advance(place, leg);
  });
}

/// Butterfly k reads the points k + r count of the line that starts at `from` with steps of `step`.
/// It writes the same points of `out`, or in a first pass the points k radix + r.
template <int kRadix>
[[gnu::noinline]] void run_butterflies(const Pass& pass, Index count, const Line& in_line,
                                       const Real* from, Index step, const Line& out_line,
                                       Real* to) {
  const int radix = kRadix == kLargestRadix ? static_cast<int>(pass.radix) : kRadix;
  const Line in{nullptr, step, in_line.other, in_line.end, in_line.parts};
  const Line out{nullptr, out_line.stride, out_line.other, out_line.end, out_line.parts};
  const Real* twiddles = pass.twiddles;
  const Index out_next = twiddles == nullptr ? radix * out.stride : out.stride;
  const Index out_leg = twiddles == nullptr ? out.stride : count * out.stride;
  for (Index k = 0; k < count; ++k, from += step, to += out_next) {
    Complex x[kRadix];
    load_legs<kRadix>(in, from, count * step, radix, x);
    if (k > 0 && twiddles != nullptr) {
      each_leg<kRadix>(radix, [&](int r) INLINE_LAMBDA {
        if (r > 0) x[r] = times(x[r], twiddles[2 * r - 2], twiddles[2 * r - 1]);
      });
      twiddles += 2 * radix - 2;
    }
    if constexpr (kRadix == kLargestRadix) {
      odd_butterfly<kRadix>(x, radix, pass.roots);
    } else {
      butterfly<kRadix>(x, pass.roots);
    }
    store_legs<kRadix>(out, to, out_leg, radix, x);
  }
}

INLINE auto* butterflies(const Pass& pass) {
  switch (pass.radix) {
    case 2:
      return run_butterflies<2>;
    case 3:
      return run_butterflies<3>;
    case 4:
      return run_butterflies<4>;
    case 5:
      return run_butterflies<5>;
    case 6:
      return run_butterflies<6>;
    case 7:
      return run_butterflies<7>;
    case 8:
      return run_butterflies<8>;
    case 9:
      return run_butterflies<9>;
    case 10:
      return run_butterflies<10>;
    case 16:
      return run_butterflies<16>;
    default:
      return run_butterflies<kLargestRadix>;
  }
}

/// Reals in a point of scratch.
constexpr Index kCompact = 2 * kWidth;

INLINE Line compact_line(Real* first, Index count) {
  return {first, kCompact, kWidth, first + count * kCompact, Parts::kSplit};
}

/// Leaves the transforms that `pass` joins one after another from `to` on. It goes depth first, so
/// that the short ones stay in the first-level cache.
void transform_parts(const Pass* pass, const Line& in, const Real* from, Index step,
                     const Line& scratch, Real* to) {
  const Pass& inner = pass[1];
  if (inner.span == 1) return butterflies(inner)(inner, pass->radix, in, from, step, scratch, to);
  for (Index r = 0; r < pass->radix; ++r, from += step, to += pass->span * kCompact) {
    transform_parts(&inner, in, from, step * pass->radix, scratch, to);
    butterflies(inner)(inner, inner.span, scratch, to, kCompact, scratch, to);
  }
}

/// `passes` run from the last, which joins the whole line, to the first, whose span is 1.
INLINE void transform_line(const Pass* passes, const Line& in, const Line& out, Real* scratch) {
  const Pass& last = *passes;
  if (last.span == 1) return butterflies(last)(last, 1, in, in.first, in.stride, out, out.first);
  const Line parts = compact_line(scratch, last.radix * last.span);
  transform_parts(passes, in, in.first, in.stride, parts, scratch);
  butterflies(last)(last, last.span, parts, scratch, kCompact, out, out.first);
}

KERNEL(fft_points, const Pass* passes, bool backward, Real* in, Index in_count, Index in_stride,
       Real* out, Index out_count, Index out_stride, Real* scratch) {
  const Index other = backward ? -kLine : kLine;
  for (int lane = 0; lane < kLine; lane += kWidth) {
    const int re = lane + (backward ? kLine : 0);
    transform_line(passes, {in + re, in_stride, other, in + in_count * in_stride, Parts::kSplit},
                   {out + re, out_stride, other, out + out_count * out_stride, Parts::kSplit},
                   scratch);
  }
}

/// Multiplies a square of kWidth points by twiddles, and transposes it.
INLINE void turn_square(const Real* from, const Real* twiddles, Index twiddle_stride, Real* to) {
  Vector re[kWidth];
  Vector im[kWidth];
  UNROLL for (int i = 0; i < kWidth; ++i) {
    const Complex x = times({load(from + i * kCompact), load(from + i * kCompact + kWidth)},
                            load(twiddles), load(twiddles + twiddle_stride));
    re[i] = x.re;
    im[i] = x.im;
    advance(twiddles, 2 * twiddle_stride);
  }
  transpose(re);
  UNROLL for (int i = 0; i < kWidth; ++i) store(to + i * kCompact, re[i]);
  transpose(im);
  UNROLL for (int i = 0; i < kWidth; ++i) store(to + i * kCompact + kWidth, im[i]);
}

/// The four steps on one line of pairs that fits in the cache, as a matrix with at least kWidth
/// rows and columns. The last register of either overlaps the one before it, so that all are full.
/// `twiddles` is [row][re, im][twiddle_stride].
KERNEL(fft_matrix, const Pass* down, const Pass* across, const Real* twiddles, Index twiddle_stride,
       bool backward, Real scale, Real* in, Real* out, Real* scratch) {
  const Index rows = down->radix * down->span;
  const Index columns = across->radix * across->span;
  const Parts parts = backward ? Parts::kSwappedPairs : Parts::kPairs;
  Real* transposed = scratch + max_index(rows, columns) * kCompact;
  for (Index next = 0; next < columns; next += kWidth) {
    const Index column = min_index(next, columns - kWidth);
    transform_line(down, {in + 2 * column, 2 * columns, kWidth, in + 2 * rows * columns, parts},
                   compact_line(scratch, rows), scratch);
    if (scale != 1) {
      for (Index i = 0; i < rows * kCompact; i += kWidth)
        store(scratch + i, load(scratch + i) * scale);
    }
    for (Index block = 0; block * kWidth < rows; ++block) {
      const Index row = min_index(block * kWidth, rows - kWidth);
      turn_square(scratch + row * kCompact, twiddles + 2 * row * twiddle_stride + column,
                  twiddle_stride, transposed + (block * columns + column) * kCompact);
    }
  }
  for (Index block = 0; block * kWidth < rows; ++block) {
    const Index row = min_index(block * kWidth, rows - kWidth);
    transform_line(across, compact_line(transposed + block * columns * kCompact, columns),
                   {out + 2 * row, 2 * rows, kWidth, out + 2 * rows * columns, parts}, scratch);
  }
}
