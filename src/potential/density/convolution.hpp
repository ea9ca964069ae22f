// Convolution with an even kernel in free space, by Fourier transforms that need no padding.
//
// Along an axis of n points, the transform is taken at the frequencies 2 pi (k + 1/4) / n. The
// periodic images next to the box then come back times i, so the real part is the free-space
// result. The real and the imaginary part of that transform are each real data for the next axis:
//
//   z: for each y, in the spectrum's own memory     n^2 transforms, each way
//   y: for each plane of the spectrum, in cache     2 n^2
//   x: for each few rows of that, transposed        4 n^2
#pragma once

#include "engine/kernels/lane_fft.hpp"
#include "potential/density/gaussian_sum.hpp"

namespace voxphys::physics::potential {

template <class Real>
class Convolution {
 public:
  Convolution(const Index3& shape, const std::vector<SeparableTerm>& kernel,
              const KernelOptions& options);

  static double bytes(const Index3& shape);

  /// Takes values up to `largest` in size. Returns an estimate of the error that rounding will
  /// leave, relative to the result, both as root mean squares.
  double filter(std::span<const double> values, double largest, Monitor& monitor);
  /// Writes the result of filter(), and returns the sum of its products with the values. The two
  /// may be the same array.
  double finish(std::span<const double> values, std::span<double> result);

 private:
  using Fft = LaneFft<Real>;
  static constexpr Index kLanes = Fft::kLanes;
  static constexpr Index kPoint = Fft::kPoint;

  struct Axis {
    Axis(Index points, const KernelOptions& options);

    Fft fft;
    /// exp(-2 pi i j / 4n) as (re, im).
    std::vector<Real> twist;
  };
  /// One thread's memory.
  struct Scratch {
    Array<Real> plane, line, fft;
  };

  void fill_table(const std::vector<SeparableTerm>& kernel, const KernelOptions& options);
  void each_task(Index count, Monitor* monitor, const std::function<void(Index, Scratch&)>& task);
  void transform_columns(int axis, FftDirection direction, Real* rows, Scratch& scratch) const;
  void filter_rows(Real* rows, Index lines, const Real* factors, Scratch& scratch) const;

  Index3 shape_;
  std::array<Axis, 3> axes_;
  /// A row has so many points, with x in the lanes, and lies row_ Reals before the next.
  Index runs_, row_;
  CpuRoutine twist_, untwist_, twist_density_, untwist_potential_, filter_points_;
  /// [y][kz] rows.
  Array<Real> spectrum_;
  /// The kernel's transform as [kz][ky / kLanes][kx][ky % kLanes], divided by table_scale_.
  Array<Real> table_;
  double table_scale_ = 0;
  /// The root mean square of the table.
  double table_size_ = 0;
  double largest_ = 0;
  std::vector<Scratch> scratch_;
};

extern template class Convolution<float>;
extern template class Convolution<double>;

}  // namespace voxphys::physics::potential
