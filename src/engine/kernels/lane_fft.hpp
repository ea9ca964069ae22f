// Fourier transforms of many lines at once, one line in each SIMD lane, on one thread. It is the
// part from which fft.hpp and convolutions are built: a caller applies it to a block in its cache.
//
//   a point    | re of lines 0 1 2 ... | im of lines 0 1 2 ... |     two cache lines
//
// The layout is the same on every instruction set.
#pragma once

#include <complex>
#include <memory>

#include "engine/kernels/cpu_routine.hpp"

namespace voxphys {

/// The smallest 2^a 3^b 5^c that is not below `at_least`.
Index fast_fft_size(Index at_least);

template <class Real>
class LaneFft {
 public:
  static constexpr Index kLanes = 64 / sizeof(Real);
  /// Reals in a point.
  static constexpr Index kPoint = 2 * kLanes;

  template <class T>
  struct Points {
    T* data;
    Index count;
    /// In Reals, and at least kPoint.
    Index stride = kPoint;
  };

  /// Takes any positive length. Planning costs less than one transform.
  explicit LaneFft(Index length, const KernelOptions& options = {});

  Index length() const { return length_; }
  /// The Reals of scratch that transform() needs. They should be aligned to 64 bytes.
  Index scratch_size() const { return scratch_size_; }

  /// Both sides are in natural order, and may be the same memory. Points from `in.count` on are
  /// taken as zero and not read, and only the first `out.count` are written.
  void transform(FftDirection direction, Points<const Real> in, Points<Real> out,
                 Real* scratch) const;

  /// lanes[i * lane_stride + line] = rows[line * row_stride + i], for i < count and line < lines.
  /// The lanes from `lines` to kLanes become zero.
  ///
  /// A stride of kLanes turns rows of (re, im) pairs into points. A stride of kPoint puts real rows
  /// into one half of each point.
  void to_lanes(const Real* rows, Index row_stride, Index lines, Index count, Real* lanes,
                Index lane_stride) const {
    to_lanes_(rows, row_stride, lines, count, lanes, lane_stride);
  }

  /// The reverse, times `scale`.
  void from_lanes(const Real* lanes, Index lane_stride, Index lines, Index count, Real* rows,
                  Index row_stride, Real scale = 1) const {
    from_lanes_(lanes, lane_stride, lines, count, scale, rows, row_stride);
  }

 private:
  struct Tables;

  void run_passes(bool backward, Points<const Real> in, Points<Real> out, Real* scratch) const;

  Index length_;
  Index scratch_size_;
  std::shared_ptr<const Tables> tables_;
  CpuRoutine passes_, multiply_, to_lanes_, from_lanes_;
};

extern template class LaneFft<float>;
extern template class LaneFft<double>;

}  // namespace voxphys
