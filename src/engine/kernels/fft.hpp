// Complex Fourier transforms of any size and rank, on all threads.
#pragma once

#include <vector>

#include "engine/kernels/lane_fft.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

template <class Real>
class FftAxis;

/// A plan for `batch` arrays of one shape that follow each other in memory, the last axis fastest.
/// Planning measures nothing, so a result has the same bits on any number of threads. Several
/// threads may use one plan at once.
template <class Real>
class Fft {
 public:
  using Complex = std::complex<Real>;

  explicit Fft(std::vector<Index> shape, Index batch = 1, const KernelOptions& options = {});
  /// A plan for one array, along each axis i for which bit i of `axes` is set.
  static Fft along(const std::vector<Index>& shape, std::uint64_t axes,
                   const KernelOptions& options = {});

  /// out = scale * transform(in). The two are the same array, or do not overlap.
  void transform(FftDirection direction, const Complex* in, Complex* out, Real scale = 1) const;

 private:
  Fft() = default;

  /// The fastest first.
  std::vector<std::shared_ptr<const FftAxis<Real>>> axes_;
};

extern template class Fft<float>;
extern template class Fft<double>;

}  // namespace VOXPHYS_INTERNAL voxphys
